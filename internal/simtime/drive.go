package simtime

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/punctual/punctual/internal/goroutine"
)

// Real time, not simulated.
const (
	// StuckAfter is how long Advance waits for one callback.
	StuckAfter = 5 * time.Second
	// StartAfter is how long due work waits for an Advance before it starts anyway.
	StartAfter = 20 * time.Millisecond
	// overtakeAfter is how long a callback holds up the rest outside an Advance.
	overtakeAfter = 100 * time.Millisecond
)

// Turn is one goroutine's stint at firing events.
type Turn struct {
	timeline  *Timeline
	goroutine goroutine.ID
	busyWith  fmt.Stringer
}

// BusyWith says what the turn is running, for the message if it gets stuck.
func (turn *Turn) BusyWith(what fmt.Stringer) {
	turn.timeline.mu.Lock()
	defer turn.timeline.mu.Unlock()
	turn.busyWith = what
}

// Advance moves time on by d and returns when all is settled. Called from a
// callback, it is a sleep that also moves time.
func (t *Timeline) Advance(d time.Duration) {
	t.mu.Lock()
	if turn := t.callerLocked(); turn != nil {
		t.target = max(t.target, Add(t.elapsed, d))
		t.sleepAndUnlock(turn, d, Signal{}, Signal{})
		return
	}
	t.passGatesLocked()
	t.target = Add(t.target, d)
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

func (t *Timeline) mustHaveMoved(firedBefore uint64) uint64 {
	t.mu.Lock()
	if t.fired != firedBefore || len(t.awake) == 0 {
		defer t.mu.Unlock()
		return t.fired
	}
	var stuck []fmt.Stringer
	for _, turn := range t.awake {
		stuck = append(stuck, turn.busyWith)
	}
	t.target, t.driver, t.settled = t.elapsed, nil, nil // usable again if the panic is recovered
	t.mu.Unlock()
	panic(fmt.Sprintf("fakeclock: %v has not returned after %v of real time; "+
		"a task may wait only in executor.Sleep, Clock.Sleep, Wait or Shutdown", stuck, StuckAfter))
}

// Jump moves the wall clock alone, settling before and after.
func (t *Timeline) Jump(d time.Duration) {
	t.Advance(0)
	t.mu.Lock()
	t.origin = t.origin.Add(d)
	observers := slices.Collect(maps.Values(t.observers))
	t.mu.Unlock()
	for _, jumped := range observers {
		jumped()
	}
	t.Advance(0)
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
	case t.driver != nil:
	case t.nextLocked() != nil:
		t.driver = &Turn{timeline: t}
		go t.drive(t.driver)
		t.watchLocked()
	case len(t.awake) == 0 && t.settled != nil:
		close(t.settled)
		t.settled = nil
	}
}

// nextLocked returns the event to fire, moving time to it if need be.
func (t *Timeline) nextLocked() *Event {
	if t.firstLocked() > t.elapsed {
		t.wakeReleasedLocked()
	}
	// Time stands still while a callback that was left behind is awake.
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
		return Never
	}
	return t.events[0].at
}

func (t *Timeline) drive(turn *Turn) {
	id := goroutine.Current()
	t.mu.Lock()
	turn.goroutine, t.awake[id] = id, turn
	defer func() { // also after a Goexit
		t.leaveLocked(turn)
		t.mu.Unlock()
	}()
	for t.driver == turn {
		event := t.nextLocked()
		if event == nil {
			return
		}
		t.fired++
		event.setLocked(Never, 0)
		if event.sleeper != nil {
			t.resumeLocked(event.sleeper)
		} else {
			t.fireLocked(event, turn)
		}
	}
}

func (t *Timeline) fireLocked(event *Event, turn *Turn) {
	t.mu.Unlock()
	defer t.mu.Lock()
	event.fire(turn)
}

func (t *Timeline) leaveLocked(turn *Turn) {
	delete(t.awake, turn.goroutine)
	if t.driver == turn {
		t.driver = nil
	}
	t.kickLocked()
}

// watchLocked keeps things moving when no Advance is there to do it: due work
// starts, and a callback that blocks is left behind.
func (t *Timeline) watchLocked() {
	if t.watching || t.settled != nil {
		return
	}
	t.watching = true
	wait, driver, fired := StartAfter, t.driver, t.fired
	if driver != nil {
		wait = overtakeAfter
	}
	time.AfterFunc(wait, func() {
		t.mu.Lock()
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
