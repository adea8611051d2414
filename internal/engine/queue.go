package engine

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/internal/simtime"
)

const (
	never = simtime.Never
	// cascadeStep is how many entries move between levels before a worker looks
	// for due work again.
	cascadeStep = 256
	maxShards   = 16
)

// shard is a wheel with its own lock.
type shard struct {
	group *Group

	mu    sync.Mutex
	wheel wheel
	quick int // entries added, less those canceled, without Engine.mu

	// Written under both locks.
	earliest, wake time.Duration // at most the wheel's bounds
	shut           bool          // every change must take Engine.mu

	_ [64]byte // keeps neighbors off this cache line
}

// lanes gives each processor a number of its own, most of the time.
var (
	lanes     = sync.Pool{New: func() any { return new(laneCount.Add(1)) }}
	laneCount atomic.Uint32
)

// lockShard returns a shard, locked, that no other processor is likely to use.
func (g *Group) lockShard() *shard {
	lane := lanes.Get().(*uint32)
	s := &g.shards[*lane&uint32(len(g.shards)-1)]
	if !s.mu.TryLock() {
		*lane++
		s.mu.Lock()
	}
	lanes.Put(lane)
	return s
}

// After schedules a plain one-shot. It takes only a shard's lock unless the
// entry changes when the engine must next wake.
func (g *Group) After(delay time.Duration, task Task) (*Entry, error) {
	e := g.engine
	now := e.clock.elapsed()
	entry := &Entry{task: task, due: simtime.Add(now, max(delay, 0)), level: unparked, flags: again}
	if delay >= nearby {
		s := &g.shards[0]
		if e.ordered.Load() {
			entry.order = simtime.NextOrder()
			s.mu.Lock()
		} else {
			s = g.lockShard()
		}
		entry.shard = s
		if !s.shut && entry.due >= s.earliest {
			if _, parked := s.wheel.add(entry, s.wake); parked {
				entry.state = queued
				s.quick++
				s.mu.Unlock()
				return entry, nil
			}
		}
		s.mu.Unlock()
	} else {
		entry.shard, entry.order = &g.shards[0], simtime.NextOrder()
	}
	if err := entry.submit(now); err != nil {
		return nil, err
	}
	return entry, nil
}

// cancelParked is the counterpart of After's short cut.
func (entry *Entry) cancelParked() bool {
	s := entry.shard
	s.mu.Lock()
	plain := entry.level != unparked && entry.extra == nil && !s.shut
	if plain {
		s.wheel.remove(entry)
		s.quick--
		entry.task, entry.state, entry.flags = nil, done, ending|canceled
	}
	s.mu.Unlock()
	return plain
}

// enqueueLocked puts an entry into the wheel or the ready queue.
func (e *Engine) enqueueLocked(entry *Entry) {
	s := entry.shard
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
			s.earliest, s.wake = min(s.earliest, entry.due), min(s.wake, wake)
			e.earliest, e.wake = min(e.earliest, s.earliest), min(e.wake, s.wake)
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
	s := entry.shard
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
	e.earliest, e.wake = never, never
	batch := e.batch
	for _, g := range e.groups {
		for i := range g.shards {
			s := &g.shards[i]
			if s.wake <= e.now+nearby {
				s.mu.Lock()
				batch = s.wheel.pull(e.now, cascadeStep, batch)
				s.earliest, s.wake = s.wheel.bounds()
				s.mu.Unlock()
			}
			e.earliest, e.wake = min(e.earliest, s.earliest), min(e.wake, s.wake)
		}
	}
	e.ready.pushAll(batch)
	clear(batch)
	e.batch = shrunk(batch[:0])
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
