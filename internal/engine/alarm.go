package engine

import (
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/internal/simtime"
)

// alarm brings a worker when the next entry needs one. There is one for each kind of clock.
type alarm interface {
	// setLocked gives the time at which one is needed and, to break a tie with
	// another engine, the order of the entry that needs it.
	setLocked(next time.Duration, order uint64)
	closeLocked()
}

func newAlarm(e *Engine) alarm {
	switch {
	case e.clock.timeline != nil:
		return newSimulatedAlarm(e)
	case e.clock.system:
		return newSystemAlarm(e)
	}
	a := &timerAlarm{engine: e, at: never}
	a.onRing = a.ring
	return a
}

// timerAlarm works on any clock.
type timerAlarm struct {
	engine *Engine
	at     time.Duration // never when it is not set
	timer  clockwork.Timer
	onRing func()
}

func (a *timerAlarm) setLocked(next time.Duration, _ uint64) {
	e := a.engine
	if next <= e.now {
		e.summonLocked()
		return
	}
	next = min(next, e.pollLocked())
	if next >= a.at {
		return
	}
	a.at = next
	// A fake clock that advances between the reading and the setting would
	// leave the timer late, so read it again. The tolerance ends the loop for a
	// clock that always moves.
	for tolerance := time.Duration(0); ; tolerance += time.Microsecond {
		now := e.clock.steady()
		a.start(next - now)
		if e.clock.steady()-now <= tolerance {
			return
		}
	}
}

func (a *timerAlarm) start(d time.Duration) {
	if a.timer == nil {
		a.timer = a.engine.clock.AfterFunc(d, a.onRing)
	} else {
		a.timer.Reset(d)
	}
}

func (a *timerAlarm) ring() {
	a.engine.mu.Lock()
	defer a.engine.unlock()
	a.engine.ringLocked()
	a.at = never
}

func (a *timerAlarm) closeLocked() {
	if a.timer != nil {
		a.timer.Stop()
	}
}

// simulatedAlarm is for a fakeclock. There is no pool: the clock lends its
// goroutine for one run at a time.
type simulatedAlarm struct {
	engine *Engine
	event  *simtime.Event
	at     time.Duration
	order  uint64 // of the entry that event is set for
}

func newSimulatedAlarm(e *Engine) *simulatedAlarm {
	a := &simulatedAlarm{engine: e, at: never}
	a.event = e.clock.timeline.NewEvent(a.takeTurn)
	a.event.OnJump(func() {
		e.mu.Lock()
		defer e.unlock()
		e.syncLocked()
	})
	return a
}

func (a *simulatedAlarm) setLocked(next time.Duration, order uint64) {
	if a.engine.root.running >= a.engine.limit {
		next = never
	}
	if next != a.at || order != a.order {
		a.at, a.order = next, order
		a.event.Set(next, order)
	}
}

// takeTurn runs the entry that the event was set for, if that is still first.
func (a *simulatedAlarm) takeTurn(turn *simtime.Turn) {
	e := a.engine
	e.mu.Lock()
	defer e.unlock()
	a.at = never
	e.readClockLocked()
	if e.wake <= e.now {
		e.pullLocked()
		return
	}
	entry := e.dueLocked()
	if entry == nil || entry.order() != a.order || e.root.running >= e.limit {
		return
	}
	w := e.joinLocked(turn.Goroutine())
	defer e.leaveLocked(w)
	e.claimLocked(w, entry)
	turn.BusyWith(w.Run)
	e.runLocked(w)
}

func (a *simulatedAlarm) closeLocked() {
	a.event.Set(never, 0)
	a.event.OnJump(nil)
}
