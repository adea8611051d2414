package engine

import (
	"github.com/punctual/punctual/internal/indexed"
	"github.com/punctual/punctual/internal/timemath"
)

const (
	never = timemath.Never
	// cascadeStep is how many entries move between levels before a worker looks
	// for due work again.
	cascadeStep = 256
)

// enqueueLocked puts an unqueued entry into a wheel or the ready queue. If its group
// has stopped and the entry may not outlive that, it is ended instead.
func (e *Engine) enqueueLocked(entry *Entry) {
	entry.state = unqueued
	if entry.flags&(corrected|untimed) == corrected { // its driver must work out a new time at once
		entry.due, entry.flags = e.now, entry.flags&^onWall
	}
	if entry.cutOffByStop() {
		e.endLocked(entry, shutDown)
		return
	}
	if entry.is(onWall|dated) && !e.hasWall.Load() {
		e.hasWall.Store(true)
	}
	entry.state = queued
	entry.Group().countLocked(+1, 0)
	// A bounded queue must know its first entry, so it does without wheels.
	if e.Capacity > 0 || entry.due < e.now+nearby || !e.parkLocked(entry) {
		e.ready.push(entry)
	}
}

// parkLocked puts an entry into its shard's wheel, unless it is due too soon for that.
func (e *Engine) parkLocked(entry *Entry) bool {
	s := entry.shard()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.wake == never { // its wheel is empty, and its cursor may be far behind
		s.wheel.open(e.now, false)
	}
	parked := s.wheel.file(entry, entry.due, 0)
	if parked {
		e.armLocked(s, min(s.earliest, entry.due), min(s.wake, s.wheel.wake(entry)))
	}
	return parked
}

// dequeueLocked takes an entry out of the queue, and reports whether it was there.
// Afterwards Engine.mu alone guards the entry, as it is in no wheel.
func (e *Engine) dequeueLocked(entry *Entry) bool {
	s := entry.shard()
	if !s.shut { // in a shard that is shut, nothing changes without Engine.mu
		s.mu.Lock()
		defer s.mu.Unlock()
	}
	switch {
	case entry.state != queued:
		return false
	case entry.place != unparked:
		s.wheel.remove(entry)
	default:
		e.ready.remove(entry)
	}
	entry.state = unqueued
	s.group.countLocked(-1, 0)
	return true
}

// pullDueLocked brings the ready queue up to date, and returns its first entry if the
// time of that has come.
func (e *Engine) pullDueLocked() *Entry {
	first := e.ready.peek()
	if first == nil || first.due > e.now {
		e.readClockLocked()
		first = e.ready.peek()
	}
	for {
		switch {
		case e.earliest <= e.now && (first == nil || e.earliest <= first.due):
			e.pullLocked()
		case first == nil || first.due > e.now:
			return nil
		case !first.is(onWall) || e.confirmWallLocked(first):
			return first
		}
		first = e.ready.peek()
	}
}

// pullLocked moves due and nearby entries from the wheels to the ready queue.
func (e *Engine) pullLocked() {
	e.earliest = never // collectWakingLocked and armLocked lower it again
	batch, inSteps, anyBurst := e.batch, !e.ordered.Load(), false
	for _, s := range e.collectWakingLocked(0, make([]*shard, 0, 8)) {
		var burst bool
		s.lockAndCount()
		batch, burst = s.wheel.pull(e.now, cascadeStep, inSteps, batch)
		earliest, wake := s.wheel.bounds()
		if burst {
			earliest, anyBurst = earliest+tick, true // so that these entries run before more of the burst are pulled
		}
		e.armLocked(s, earliest, wake)
		s.mu.Unlock()
	}
	if anyBurst {
		e.now = max(e.now, e.Clocks.Steady())
		e.ready.pushBurst(batch, e.now)
	} else {
		e.ready.pushAll(batch)
	}
	clear(batch)
	e.batch = indexed.Shrunk(batch[:0])
}
