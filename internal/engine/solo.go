package engine

import "time"

// While runs are very quick, one worker gets through them faster than several
// that pass the lock and the queue between processors. So on the system clock a
// batch starts solo, and stays or becomes so while its runs are quick. The alarm
// then rings every leastGap, and brings help if that worker is held up.
type solo struct {
	on              bool
	completedAtRing uint64
	pacedAt         time.Duration
}

const (
	quickRun  = 700 * time.Nanosecond
	paceEvery = 256 // runs
)

// activeLocked counts the workers that are not idle.
func (e *Engine) activeLocked() int { return e.workers - e.idle }

// reviewSoloLocked is called when the alarm rings.
func (e *Engine) reviewSoloLocked() {
	s := &e.solo
	s.on = e.clock.precise && e.activeLocked() == 0 || s.on && e.completed-s.completedAtRing >= paceEvery
	s.completedAtRing = e.completed
}

// paceLocked is called after each run.
func (e *Engine) paceLocked() {
	if e.completed%paceEvery != 0 || !e.clock.precise {
		return
	}
	s := &e.solo
	e.readClockLocked()
	quick := e.now-s.pacedAt < paceEvery*quickRun/time.Duration(e.activeLocked())
	if quick && !s.on {
		e.alarm.rang, s.completedAtRing = e.now, e.completed
	}
	// A span that began before the last ring may have been spent idle.
	s.on, s.pacedAt = quick || s.on && s.pacedAt < e.alarm.rang, e.now
}
