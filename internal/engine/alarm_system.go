package engine

import "time"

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

// systemAlarm is a timerAlarm that is tuned to the operating system's clock.
type systemAlarm struct {
	timerAlarm
	rang        time.Duration
	lead, early time.Duration // how early the timer may be set, and how early it is
	nudge       nudge
}

func newSystemAlarm(e *Engine) *systemAlarm {
	a := &systemAlarm{timerAlarm: timerAlarm{engine: e, at: never}, rang: -leastGap}
	a.onRing = a.ring
	return a
}

func (a *systemAlarm) setLocked(next time.Duration, _ uint64) {
	e := a.engine
	if next <= e.now {
		e.summonLocked()
		return
	}
	next = max(next, a.rang+leastGap)
	switch poll := e.pollLocked(); {
	case min(next, poll) >= a.at:
	case poll < next: // which need not be punctual
		a.at, a.early = poll, 0
		a.start(poll - e.clock.steady())
	default:
		a.at, a.early = next, min(a.lead, next-a.rang-leastGap)
		wait := next - a.early - e.clock.steady()
		a.start(wait)
		a.nudge.after(wait)
	}
}

func (a *systemAlarm) ring() {
	e := a.engine
	e.mu.Lock()
	defer e.unlock()
	e.ringLocked()
	if late := e.now - (a.at - a.early); late >= 0 { // else it was set again meanwhile
		a.lead = min(late, a.lead+(e.now-a.rang)/leadShare, maxLead)
		for e.now < a.at {
			e.now = e.clock.steady()
		}
	}
	a.at, a.rang = never, e.now
}

func (a *systemAlarm) closeLocked() {
	a.timerAlarm.closeLocked()
	a.nudge.close()
}
