package engine

import (
	"time"

	"github.com/punctual/punctual/internal/indexed"
	"github.com/punctual/punctual/internal/simtime"
)

const (
	never = simtime.Never
	// cascadeStep is how many entries move between levels before a worker looks
	// for due work again.
	cascadeStep = 256
)

// After schedules a plain one-shot. It takes only a shard's lock unless the
// entry changes when the engine must next wake.
func (g *Group) After(delay time.Duration, task Task) (*Entry, error) {
	e := g.engine
	entry := g.newOneShot(task)
	now := e.clock.elapsed() // after the allocation, whose cache miss it hides
	entry.due = simtime.Add(now, max(delay, 0))
	if s := entry.shard(); delay >= nearby {
		s.mu.Lock()
		if !s.shut && entry.due >= s.earliest {
			if _, parked := s.wheel.add(entry, s.wake); parked {
				entry.state = queued
				s.quick++
				s.mu.Unlock()
				return entry, nil
			}
		}
		s.mu.Unlock()
	}
	if err := entry.submit(now); err != nil {
		return nil, err
	}
	return entry, nil
}

// cancelParked is the counterpart of After's short cut, for an entry whose end
// nobody has to hear of.
func (entry *Entry) cancelParked() bool {
	s := entry.shard()
	s.mu.Lock()
	plain := entry.level != unparked && entry.state == queued && !s.shut && entry.unobserved()
	if plain {
		s.wheel.discard(entry)
		s.quick--
		entry.state, entry.flags = done, entry.flags&^again|ending|canceled
		entry.dropTask()
	}
	s.mu.Unlock()
	return plain
}

// enqueueLocked puts an entry into the wheel or the ready queue.
func (e *Engine) enqueueLocked(entry *Entry) {
	s := entry.shard()
	entry.state = queued
	s.group.countLocked(+1, 0)
	// A bounded queue must know its first entry, so it does without wheels.
	if e.Capacity == 0 && entry.due >= e.now+nearby {
		s.mu.Lock()
		if s.earliest == never { // no slot that matters holds the cursor back
			s.wheel.open(e.now, false)
		}
		wake, parked := s.wheel.add(entry, 0)
		if parked {
			e.boundLocked(s, min(s.earliest, entry.due), min(s.wake, wake))
		}
		s.mu.Unlock()
		if parked {
			return
		}
	}
	e.ready.push(entry)
}

// dequeueLocked takes a queued entry out of wherever it is. It reports false if
// cancelParked came first.
func (e *Engine) dequeueLocked(entry *Entry) bool {
	s := entry.shard()
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case entry.state != queued:
		return false
	case entry.level != unparked:
		s.wheel.remove(entry)
	default:
		e.ready.remove(entry)
	}
	entry.state = waiting
	s.group.countLocked(-1, 0)
	return true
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
		e.now = max(e.now, e.clock.elapsed())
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
