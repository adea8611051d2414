package engine

import (
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/internal/simtime"
)

// leastGap is the least time between two alarms on the system clock. Waking a
// thread costs as much as many runs, so a dense load is served in batches.
const leastGap = 450 * time.Microsecond

// A timer on the system clock fires some tens of microseconds late. It is set
// early by the least such delay seen lately, and any remainder is spun away. The
// lead grows by a share of the time that passes, which bounds the share spent spinning.
const (
	maxLead   = 50 * time.Microsecond
	leadShare = 5000
)

// alarm is the engine's one timer.
type alarm struct {
	at          time.Duration // never when it is not set
	rang        time.Duration
	lead, early time.Duration // how early the timer may be set, and how early it is
	timer       clockwork.Timer
	nudge       nudge

	event *simtime.Event // in place of timer, under a fakeclock
	order uint64         // of the entry that event is set for
}

func (e *Engine) initAlarm() {
	e.alarm.at, e.alarm.rang = never, -leastGap
	if e.clock.simulated != nil {
		e.alarm.event = e.clock.simulated.NewEvent(e.takeTurn)
		e.alarm.event.OnJump(func() {
			e.mu.Lock()
			defer e.unlock()
			e.syncLocked()
		})
	}
}

// watchLocked makes sure that somebody will see to the next entry in time.
func (e *Engine) watchLocked() {
	next, order := e.wake, uint64(0)
	if first := e.ready.peek(); first != nil && first.due < next {
		next, order = first.due, first.order()
	}
	a := &e.alarm
	switch {
	case e.root.drained():
	case a.event != nil:
		if e.root.running >= e.limit {
			next = never
		}
		if next != a.at || order != a.order {
			a.at, a.order = next, order
			a.event.Set(next, order)
		}
	case next <= e.now && (!e.solo.on || e.activeLocked() == 0):
		e.summonLocked()
	case e.solo.on && e.summoned > 0: // that worker will be here next
	default:
		if e.clock.precise {
			next = max(next, a.rang+leastGap)
		}
		poll := e.hasWall && e.clock.ticks && e.syncedAt+pollEvery < next
		if poll {
			next = e.syncedAt + pollEvery
		}
		if next < a.at {
			e.setAlarmLocked(next, !poll)
		}
	}
}

func (e *Engine) setAlarmLocked(at time.Duration, punctual bool) {
	a := &e.alarm
	if a.at, a.early = at, 0; e.clock.precise && punctual {
		a.early = max(min(a.lead, at-a.rang-leastGap), 0)
		at -= a.early
	}
	// A fake clock that advances between the reading and the setting would
	// leave the timer late, so read it again. The tolerance ends the loop for a
	// clock that always moves.
	for now, tolerance := e.clock.elapsed(), time.Duration(0); ; tolerance += time.Microsecond {
		if a.timer == nil {
			a.timer = e.clock.AfterFunc(at-now, e.ring)
		} else {
			a.timer.Reset(at - now)
		}
		if e.clock.precise && punctual {
			a.nudge.after(at - now)
		}
		before := now
		if e.clock.ticks {
			return
		} else if now = e.clock.elapsed(); now-before <= tolerance {
			return
		}
	}
}

func (e *Engine) ring() {
	e.mu.Lock()
	defer e.unlock()
	e.readClockLocked()
	justSynced := e.syncedAt == e.now // which is seldom, and counting looks at every shard
	if e.hasWall && e.clock.ticks && justSynced && e.emptyLocked() {
		e.hasWall = false // so that an empty engine stops polling
	}
	if a := &e.alarm; e.clock.precise && e.now >= a.at-a.early { // else it was set again meanwhile
		a.lead = min(e.now-(a.at-a.early), a.lead+(e.now-a.rang)/leadShare, maxLead)
		for e.now < a.at {
			e.now = e.clock.elapsed()
		}
	}
	e.alarm.at, e.alarm.rang = never, e.now
	e.reviewSoloLocked()
}

func (e *Engine) emptyLocked() bool {
	return e.root.running == 0 && e.ready.peek() == nil && e.pendingLocked() == 0
}

// takeTurn is ring and a worker in one, under a fakeclock: it runs the entry
// that the event was set for, if that is still first.
func (e *Engine) takeTurn(turn *simtime.Turn) {
	e.mu.Lock()
	defer e.unlock()
	e.alarm.at = never
	if e.readClockLocked(); e.wake <= e.now {
		e.pullLocked()
	} else if entry := e.dueLocked(); entry != nil && entry.order() == e.alarm.order && e.root.running < e.limit {
		run := e.claimLocked(&Run{entry: entry})
		turn.BusyWith(run)
		e.runLocked(run)
	}
}

func (e *Engine) closeAlarmLocked() {
	a := &e.alarm
	if a.timer != nil {
		a.timer.Stop()
	}
	if a.event != nil {
		a.event.Set(never, 0)
		a.event.OnJump(nil)
	}
	a.nudge.close()
}
