package simtime

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/punctual/punctual/internal/goroutine"
	"github.com/punctual/punctual/internal/timemath"
)

// These are in real time, not simulated time.
const (
	// StartAfter is how long due work waits for an Advance before it starts anyway.
	StartAfter = 20 * time.Millisecond
	// overtakeAfter is how long a callback holds up the rest outside an Advance.
	overtakeAfter = 100 * time.Millisecond
)

// StuckAfter is how long, in real time, Advance waits for one callback.
var StuckAfter = 5 * time.Second

// Turn stands for a goroutine that fires events, and so runs their callbacks.
type Turn struct {
	timeline  *Timeline
	goroutine goroutine.ID
	busyWith  fmt.Stringer
}

// Goroutine returns the goroutine whose turn it is. Call it from the callback.
func (turn *Turn) Goroutine() goroutine.ID { return turn.goroutine }

// BusyWith says what the turn is running, for the message if it gets stuck.
func (turn *Turn) BusyWith(what fmt.Stringer) {
	turn.timeline.lock()
	defer turn.timeline.mu.Unlock()
	turn.busyWith = what
}

// Advance moves time on by d and returns when all is settled. Called from a
// callback, it is a sleep that also moves time.
func (t *Timeline) Advance(d time.Duration) {
	t.lock()
	if turn := t.callerLocked(); turn != nil {
		t.takeTimeAndUnlock(turn, d)
		return
	}
	t.passGatesLocked()
	t.target = timemath.Add(t.target, d)
	if t.settled == nil {
		t.settled = make(chan struct{})
	}
	settled, fired := t.settled, t.fired
	t.kickLocked()
	t.mu.Unlock()
	for patience := time.NewTicker(StuckAfter); ; {
		select {
		case <-settled:
			patience.Stop()
			return
		case <-patience.C:
			fired = t.mustHaveMoved(fired)
		}
	}
}

// takeTimeAndUnlock is Advance from inside a callback. The callback sleeps for d, and
// time moves that far even if the outer Advance would have stopped sooner.
func (t *Timeline) takeTimeAndUnlock(turn *Turn, d time.Duration) {
	t.target = max(t.target, timemath.Add(t.elapsed, d))
	t.sleepAndUnlock(turn, d, Signal{}, Signal{})
}

// mustHaveMoved panics if a callback is awake and no event has fired since the count was
// firedBefore. Otherwise it returns the present count.
func (t *Timeline) mustHaveMoved(firedBefore uint64) uint64 {
	t.lock()
	if t.fired != firedBefore || len(t.awake) == 0 {
		defer t.mu.Unlock()
		return t.fired
	}
	var stuck []fmt.Stringer
	for _, turn := range t.awake {
		stuck = append(stuck, turn.busyWith)
	}
	t.target, t.driver, t.settled = t.elapsed, nil, nil // so that the clock still works if the panic is recovered
	t.mu.Unlock()
	panic(fmt.Sprintf("fakeclock: %v has not returned after %v of real time; "+
		"run the test inside synctest.Test (package testing/synctest), where a task may wait on anything; "+
		"outside it, a task may wait only in executor.Sleep, Clock.Sleep, Wait or Shutdown", stuck, StuckAfter))
}

// Jump moves the wall clock alone.
func (t *Timeline) Jump(d time.Duration) {
	t.lock()
	t.origin = t.origin.Add(d)
	observers := slices.Collect(maps.Values(t.observers))
	t.mu.Unlock()
	for _, jumped := range observers {
		jumped()
	}
}

// callerLocked returns the caller's turn if it is inside a callback.
func (t *Timeline) callerLocked() *Turn {
	if len(t.awake) == 0 {
		return nil
	}
	return t.awake[goroutine.Current()]
}

// kickLocked makes sure that there is a driver if there is work, and releases
// Advance if all is settled.
func (t *Timeline) kickLocked() {
	switch {
	case t.driver != nil || t.bubble != nil:
	case t.moveToNextLocked() != nil:
		t.driver = &Turn{timeline: t}
		go t.drive(t.driver)
		t.watchLocked()
	case len(t.awake) == 0 && t.settled != nil:
		close(t.settled)
		t.settled = nil
	}
}

// moveToNextLocked moves time as far as the first event, if it may, and returns that event if it is due.
func (t *Timeline) moveToNextLocked() *Event {
	if t.firstLocked() > t.elapsed {
		t.wakeReleasedLocked()
	}
	// Time stands still while any callback other than the driver's is awake.
	if len(t.awake) == 0 || len(t.awake) == 1 && t.driver != nil {
		t.elapsed = max(t.elapsed, min(t.firstLocked(), t.target))
	}
	if len(t.events) == 0 || t.firstLocked() > t.elapsed {
		return nil
	}
	return t.events[0]
}

func (t *Timeline) firstLocked() time.Duration {
	if len(t.events) == 0 {
		return timemath.Never
	}
	return t.events[0].at
}

// drive fires events until none is due, or another goroutine has become the driver.
func (t *Timeline) drive(turn *Turn) {
	t.takeTurn(turn, func(turn *Turn) {
		for t.driver == turn && t.bubble == nil {
			event := t.moveToNextLocked()
			if event == nil {
				return
			}
			t.fireLocked(event, turn)
		}
	})
}

// takeTurn counts the calling goroutine as awake while it does work, which is
// called with the lock held.
func (t *Timeline) takeTurn(turn *Turn, work func(*Turn)) {
	id := goroutine.Current()
	t.lock()
	turn.goroutine, t.awake[id] = id, turn
	defer func() { // also after a Goexit
		t.leaveLocked(turn)
		t.mu.Unlock()
	}()
	work(turn)
}

// fireLocked wakes the event's sleeper or calls its callback. It lets go of the lock during a callback.
func (t *Timeline) fireLocked(event *Event, turn *Turn) {
	t.fired++
	event.setLocked(timemath.Never, 0)
	if event.sleeper != nil {
		t.resumeLocked(event.sleeper)
		return
	}
	t.mu.Unlock()
	defer t.lock()
	event.fire(turn)
}

func (t *Timeline) leaveLocked(turn *Turn) {
	delete(t.awake, turn.goroutine)
	if t.driver == turn {
		t.driver = nil
	}
	t.kickLocked()
}

// watchLocked sets a real timer for when no Advance is under way. When it fires, work
// that is due starts. If the driver is blocked in a callback, a new driver takes over.
func (t *Timeline) watchLocked() {
	if t.watching || t.settled != nil || t.bubble != nil {
		return
	}
	t.watching = true
	wait, driver, fired := StartAfter, t.driver, t.fired
	if driver != nil {
		wait = overtakeAfter
	}
	time.AfterFunc(wait, func() {
		t.lock()
		defer t.mu.Unlock()
		t.watching = false
		if t.settled == nil && t.driver == driver && t.fired == fired && driver != nil && driver.goroutine != "" {
			t.driver = nil
		}
		if t.kickLocked(); t.driver != nil {
			t.watchLocked()
		}
	})
}
