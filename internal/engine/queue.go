package engine

import (
	"github.com/punctual/punctual/internal/indexed"
	"github.com/punctual/punctual/internal/simtime"
)

const (
	never = simtime.Never
	// cascadeStep is how many entries move between levels before a worker looks
	// for due work again.
	cascadeStep = 256
)

// enqueueLocked puts an entry into a wheel or the ready queue.
func (e *Engine) enqueueLocked(entry *Entry) {
	if entry.is(onWall) && !e.hasWall.Load() {
		e.hasWall.Store(true)
	}
	entry.due = e.steadyDue(entry)
	entry.become(queued)
	entry.Group().countLocked(+1, 0)
	// A bounded queue must know its first entry, so it does without wheels.
	if e.Capacity > 0 || entry.due < e.now+nearby || !e.parkLocked(entry) {
		e.ready.push(entry)
	}
}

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

// dequeueLocked takes an entry out of the queue, and reports whether it was
// there. If the entry may be parked, it needs the shard's lock too.
func (e *Engine) dequeueLocked(entry *Entry) bool {
	switch {
	case !entry.is(queued):
		return false
	case entry.place != unparked:
		entry.shard().wheel.remove(entry)
	default:
		e.ready.remove(entry)
	}
	entry.due = e.plannedLocked(entry).At
	entry.become(0)
	entry.Group().countLocked(-1, 0)
	return true
}

// changeLocked changes an entry, wherever it is. One that is queued leaves the
// queue meanwhile, and then moves on as the change has left it.
func (e *Engine) changeLocked(entry *Entry, change func()) (wasQueued bool) {
	s := entry.shard()
	s.mu.Lock()
	wasQueued = e.dequeueLocked(entry)
	change()
	s.mu.Unlock()
	if wasQueued {
		e.moveOnLocked(entry, nil)
	}
	return wasQueued
}

// dueLocked returns the first entry if its time has come.
func (e *Engine) dueLocked() *Entry {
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
		case !first.is(onWall) || e.reachedLocked(first):
			return first
		}
		first = e.ready.peek()
	}
}

// pullLocked moves due and nearby entries from the wheels to the ready queue.
func (e *Engine) pullLocked() {
	e.earliest = never
	batch, inSteps, anyBurst := e.batch, !e.ordered.Load(), false
	for _, s := range e.wakingLocked(0, make([]*shard, 0, 8)) {
		var burst bool
		s.lockAndCount()
		batch, burst = s.wheel.pull(e.now, cascadeStep, inSteps, batch)
		earliest, wake := s.wheel.bounds()
		if burst {
			earliest, anyBurst = earliest+tick, true // so that this step runs before the next is pulled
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
