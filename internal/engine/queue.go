package engine

import (
	"sync"
	"time"
	"unsafe"

	"github.com/punctual/punctual/internal/simtime"
)

const (
	never = simtime.Never
	// cascadeStep is how many entries move between levels before a worker looks
	// for due work again.
	cascadeStep = 256
	maxShards   = 64
)

// shard is a wheel with its own lock.
type shard struct {
	group *Group
	home  home

	_     [64]byte // keeps the above, which workers read, off the lock's cache line
	mu    sync.Mutex
	wheel wheel
	quick int // entries added, less those canceled, without Engine.mu

	// Written under both locks.
	earliest, wake time.Duration // at most the wheel's bounds, but see pullLocked
	shut           bool          // every change must take Engine.mu

	_ [64]byte // keeps neighbors off this cache line
}

// ownShard returns the shard that this goroutine keeps coming back to, chosen by
// where its stack lies. Any shard would be correct.
func (g *Group) ownShard() *shard {
	var local byte
	hash := uint64(uintptr(unsafe.Pointer(&local))>>11) * 0x9E3779B97F4A7C15
	return &g.shards[(hash>>32)*uint64(len(g.shards))>>32]
}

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

// cancelParked is the counterpart of After's short cut.
func (entry *Entry) cancelParked() bool {
	s := entry.shard()
	s.mu.Lock()
	plain := entry.level != unparked && entry.state == queued && entry.extra() == nil && !s.shut
	if plain {
		s.wheel.discard(entry)
		s.quick--
		entry.task, entry.state, entry.flags = nil, done, ending|canceled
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
	e.earliest, e.wake = never, never
	batch, inSteps, anyBurst := e.batch, !e.ordered.Load(), false
	for _, g := range e.groups {
		for i := range g.shards {
			s := &g.shards[i]
			if s.wake <= e.now+nearby {
				s.mu.Lock()
				var burst bool
				batch, burst = s.wheel.pull(e.now, cascadeStep, inSteps, batch)
				if s.earliest, s.wake = s.wheel.bounds(); burst {
					s.earliest += tick // so that this step runs before the next is pulled
					anyBurst = true
				}
				s.mu.Unlock()
			}
			e.earliest, e.wake = min(e.earliest, s.earliest), min(e.wake, s.wake)
		}
	}
	if anyBurst {
		e.now = max(e.now, e.clock.elapsed())
		e.ready.pushBurst(batch, e.now)
	} else {
		e.ready.pushAll(batch)
	}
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
