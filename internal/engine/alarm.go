package engine

import (
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/internal/nudge"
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
	case e.Clocks.Timeline != nil:
		return newSimulatedAlarm(e)
	case e.Clocks.System:
		return &systemAlarm{timerAlarm: newTimerAlarm(e), rang: -leastGap}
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

// advance summons a worker if one is needed now. Otherwise it reports whether the
// alarm, which may not ring before notBefore, must be set for an earlier time.
func (a *timerAlarm) advance(next, notBefore time.Duration) bool {
	if next <= a.engine.now {
		a.engine.summonLocked()
		return false
	}
	was := a.at
	a.at = min(a.at, max(next, notBefore), a.engine.pollLocked())
	return a.at < was
}

func (a *timerAlarm) setLocked(next time.Duration, _ uint64) {
	if !a.advance(next, 0) {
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

// quickRun is the run below which workers spend more on passing the lock than on tasks.
const quickRun = 3 * time.Microsecond

// A timer fires some tens of microseconds late. So it is set early by the least
// such delay seen lately, and any remainder is spun away. That lead grows by a
// share of the time that passes, which bounds the share spent spinning.
const (
	maxLead   = 50 * time.Microsecond
	leadShare = 5000
	maxSpins  = 5000 // ends the spin on a clock that moves in coarse ticks
)

// systemAlarm is a timerAlarm that is tuned to the operating system's clock. It lets
// one worker go solo through a dense load of quick runs, and keeps ringing in case that one is held up.
type systemAlarm struct {
	*timerAlarm
	nudge       nudge.Timer
	rang        time.Duration
	completed   uint64        // at that ring
	lead, early time.Duration // how early the timer may be set, and how early it is
}

func (a *systemAlarm) setLocked(next time.Duration, _ uint64) {
	if e := a.engine; next <= e.now && e.leader != nil && e.root.running < e.limit {
		if !e.solo {
			e.summonLocked()
		}
		next = e.now + 1 // to look again
	}
	if !a.advance(next, a.rang+leastGap) {
		return
	}
	a.early = 0
	forEntry := a.at >= next // else it only polls the wall clock
	if forEntry {
		a.early = max(min(a.lead, a.at-a.rang-leastGap), 0)
	}
	wait := a.at - a.early - a.engine.Clocks.Steady()
	a.engine.startTimer(&a.timer, wait, a.ring)
	if forEntry {
		a.nudge.Set(wait)
	}
}

func (a *systemAlarm) ring() {
	e := a.engine
	e.mu.Lock()
	defer e.unlock()
	e.readClockLocked()
	if late := e.now - (a.at - a.early); late >= 0 { // else it was set again meanwhile
		a.lead = min(late, a.lead+(e.now-a.rang)/leadShare, maxLead)
		for i := 0; e.now < a.at && i < maxSpins; i++ {
			e.now = e.Clocks.Steady()
		}
	}
	// One worker goes solo if the mean run since the last ring was quick. A sparse
	// load must not pass for that, so at least a tenth of the time counts as busy.
	passed, working := e.now-a.rang, e.root.running-int(e.waiting.Load())
	busy := max(passed*time.Duration(working), passed/10)
	e.solo = busy < time.Duration(e.completed-a.completed)*quickRun
	a.at, a.rang, a.completed = never, e.now, e.completed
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
