package engine

import (
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/internal/nudge"
	"github.com/punctual/punctual/internal/simtime"
)

// alarm brings a worker when the next entry needs one. There is one for each kind of clock.
type alarm interface {
	// setLocked says when a worker is next needed. order is that of the entry which
	// needs it. A fake clock uses it when several engines are due at the same time.
	setLocked(next time.Duration, order uint64)
	closeLocked()
}

func newAlarm(e *Engine) alarm {
	switch {
	case e.Clocks.Timeline != nil:
		return newSimulatedAlarm(e)
	case e.Clocks.System:
		a := &systemAlarm{timerAlarm: newTimerAlarm(e), rang: -leastGap}
		a.nudge.Ring = a.ring
		return a
	}
	return newTimerAlarm(e)
}

// timerAlarm works on any clock.
type timerAlarm struct {
	engine *Engine
	at     time.Duration // never when it is not set
	timer  clockwork.Timer
}

func newTimerAlarm(e *Engine) *timerAlarm { return &timerAlarm{engine: e, at: never} }

// bringForward summons a worker if next has come. Otherwise it moves a.at forward to next,
// though not before notBefore, or to the next look at the wall clock if that is sooner.
// It reports whether a.at moved, in which case the caller must set the timer. An alarm is
// never put off: one that rings too soon finds nothing due, and is set again.
func (a *timerAlarm) bringForward(next, notBefore time.Duration) bool {
	if next <= a.engine.now {
		a.engine.summonLocked()
		return false
	}
	was := a.at
	a.at = min(a.at, max(next, notBefore), a.engine.pollLocked())
	return a.at < was
}

func (a *timerAlarm) setLocked(next time.Duration, _ uint64) {
	if !a.bringForward(next, 0) {
		return
	}
	clock := a.engine.Clocks
	// A fake clock that advances between the reading and the setting would
	// leave the timer late, so read it again. The tolerance ends the loop for a
	// clock that always moves.
	for tolerance := time.Duration(0); ; tolerance += time.Microsecond {
		now := clock.Steady()
		a.engine.startTimer(&a.timer, a.at-now, a.ring)
		if clock.Steady()-now <= tolerance {
			return
		}
	}
}

// ring only reads the clock. Engine.unlock then sees what is due, and summons a worker.
func (a *timerAlarm) ring() {
	a.engine.mu.Lock()
	defer a.engine.unlock()
	a.engine.readClockLocked()
	a.at = never
}

func (a *timerAlarm) closeLocked() {
	if a.timer != nil {
		a.timer.Stop()
	}
}

// leastGap is the least time between two alarms on the system clock. Waking a
// thread costs as much as many runs, so a dense load is served in batches.
const leastGap = 450 * time.Microsecond

// The system alarm sets two timers, as a busy runtime may be slow to notice the nudge.
// backupDelay is how much later the ordinary one is set, so that the nudge can stop it first.
const backupDelay = 100 * time.Microsecond

// systemAlarm is a timerAlarm that is tuned to the operating system's clock.
type systemAlarm struct {
	*timerAlarm
	nudge nudge.Timer
	rang  time.Duration // when it last rang
}

func (a *systemAlarm) setLocked(next time.Duration, _ uint64) {
	if !a.bringForward(next, a.rang+leastGap) {
		return
	}
	wait := a.at - a.engine.Clocks.Steady()
	forEntry := a.at >= next // else it only rings to look at the wall clock, which need not be punctual
	if forEntry && a.nudge.Set(wait) {
		wait += backupDelay
	}
	a.engine.startTimer(&a.timer, wait, a.ring)
}

func (a *systemAlarm) ring() {
	e := a.engine
	e.mu.Lock()
	defer e.unlock()
	e.readClockLocked()
	if e.now >= a.at { // else the other of its two timers has rung already
		a.at, a.rang = never, e.now
		a.timer.Stop()
	}
}

func (a *systemAlarm) closeLocked() {
	a.timerAlarm.closeLocked()
	a.nudge.Close()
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
	a.event = e.Clocks.Timeline.NewEvent(a.takeTurn)
	a.event.OnJump(func() {
		e.mu.Lock()
		defer e.unlock()
		e.syncLocked()
	})
	return a
}

func (a *simulatedAlarm) setLocked(next time.Duration, order uint64) {
	if a.engine.poolFullLocked() {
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
	entry := e.pullDueLocked()
	if entry == nil || entry.order() != a.order || e.poolFullLocked() {
		return
	}
	w := e.joinLocked(turn.Goroutine())
	defer e.leaveLocked(w)
	e.claimLocked(w, entry)
	turn.BusyWith(w.Call)
	e.runLocked(w)
}

func (a *simulatedAlarm) closeLocked() {
	a.event.Set(never, 0)
	a.event.OnJump(nil)
}
