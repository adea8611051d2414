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
	s := entry.shard()
	entry.due = e.steadyDue(entry)
	entry.become(queued)
	s.group.countLocked(+1, 0)
	// A bounded queue must know its first entry, so it does without wheels.
	if e.Capacity == 0 && entry.due >= e.now+nearby {
		s.mu.Lock()
		if s.earliest == never { // no slot that matters holds the cursor back
			s.wheel.open(e.now, false)
		}
		parked := s.wheel.move(entry, entry.due, 0)
		if parked {
			e.boundLocked(s, min(s.earliest, entry.due), min(s.wake, s.wheel.wake(entry)))
		}
		s.mu.Unlock()
		if parked {
			return
		}
	}
	e.ready.push(entry)
}

// updateLocked takes an entry out of the queue, if it is there, and calls change
// under both locks. If it returns true, the caller must move the entry on.
func (e *Engine) updateLocked(entry *Entry, change func()) (wasQueued bool) {
	s := entry.shard()
	s.mu.Lock()
	wasQueued = entry.is(queued)
	if wasQueued {
		if entry.place != unparked {
			s.wheel.remove(entry)
		} else {
			e.ready.remove(entry)
		}
		e.leaveQueueLocked(entry)
	}
	change()
	s.mu.Unlock()
	return wasQueued
}

func (e *Engine) leaveQueueLocked(entry *Entry) {
	entry.due = e.plannedLocked(entry).At
	entry.become(0)
	entry.Group().countLocked(-1, 0)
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
	for _, s := range e.wakingLocked(0, make([]*shard, 0, maxShards)) {
		var burst bool
		s.mu.Lock()
		batch, burst = s.wheel.pull(e.now, cascadeStep, inSteps, batch)
		earliest, wake := s.wheel.bounds()
		if burst {
			earliest, anyBurst = earliest+tick, true // so that this step runs before the next is pulled
		}
		e.boundLocked(s, earliest, wake)
		s.mu.Unlock()
	}
	if anyBurst {
		e.now = max(e.now, e.clock.steady())
		e.ready.pushBurst(batch, e.now)
	} else {
		e.ready.pushAll(batch)
	}
	clear(batch)
	e.batch = indexed.Shrunk(batch[:0])
}

// queuedLocked returns those queued entries of g and its children that match.
// A nil match takes all, without touching them.
func (g *Group) queuedLocked(match func(*Entry) bool) (entries []*Entry) {
	if match == nil {
		entries = make([]*Entry, 0, g.pendingLocked()+g.running)
	}
	collect := func(entry *Entry) {
		if match == nil || match(entry) {
			entries = append(entries, entry)
		}
	}
	for _, member := range g.membersLocked() {
		for i := range member.shards {
			s := &member.shards[i]
			s.mu.Lock()
			s.wheel.each(collect)
			s.mu.Unlock()
		}
	}
	g.engine.ready.each(func(entry *Entry) {
		if g.contains(entry) {
			collect(entry)
		}
	})
	return entries
}
