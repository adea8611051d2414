package engine

import (
	"container/heap"
	"sync"
	"time"
)

const maxShards = 64

// shard is a wheel with a lock of its own, which is taken after Engine.mu. That lock
// alone is enough to add, move or cancel a parked entry, as long as the engine need
// not wake sooner for it. So processors that each keep to a shard do not hold each
// other up. The price is that looking at an entry which may be parked takes both locks.
type shard struct {
	group *Group
	home  Home // shared by the plain delays in this shard; see Group.After

	_         [64]byte // keeps the above and other shards off the lock's cache line
	mu        sync.Mutex
	wheel     wheel
	uncounted int // what Group.queued is off by, as tryAdd and tryCancel cannot change that without Engine.mu

	// Written under both locks.
	earliest time.Duration // no entry is due before it
	wake     time.Duration // when the wheel needs attention
	shut     bool          // the group is bounded or has stopped, so every change needs Engine.mu
	armedAt  int           // in Engine.armed, unless wake is never
}

// Before is for indexed.Heap.
func (s *shard) Before(other *shard) bool { return s.wake < other.wake }

// MovedTo is for indexed.Heap.
func (s *shard) MovedTo(index int) { s.armedAt = index }

// lockAndCount takes the shard's lock for a holder of Engine.mu, and brings the group's count up to date.
func (s *shard) lockAndCount() {
	s.mu.Lock()
	s.group.countLocked(s.uncounted, 0)
	s.uncounted = 0
}

// isOpen reports whether the shard may be changed under its own lock alone. An empty
// one may not: the engine collects counts only from the shards in Engine.armed.
func (s *shard) isOpen() bool { return !s.shut && s.wake != never }

// holds reports whether the entry is parked here, and may be changed under s.mu alone.
func (s *shard) holds(entry *Entry) bool { return s.isOpen() && entry.place != unparked }

// holdsOpen is holds for a caller with no lock.
func (s *shard) holdsOpen(entry *Entry) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.holds(entry)
}

// tryAdd queues a new entry without Engine.mu, if it can.
func (s *shard) tryAdd(entry *Entry, plan Plan) bool {
	if !s.mu.TryLock() {
		s.group.contended.CompareAndSwap(false, true)
		s.mu.Lock()
	}
	defer s.mu.Unlock()
	if !s.isOpen() || !s.tryPark(entry, plan) {
		return false
	}
	entry.state = queued
	s.uncounted++
	return true
}

// tryPlan gives a parked entry a new plan without Engine.mu, if it can. It leaves
// alone an entry that has any of the flags in unless.
func (s *shard) tryPlan(entry *Entry, plan Plan, unless flags) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.holds(entry) && !entry.is(unless) && s.tryPark(entry, plan)
}

// tryPark files an entry for a plan, unless the engine would have to know: because it
// must wake sooner, must begin to watch the wall clock, or must complete the entry.
func (s *shard) tryPark(entry *Entry, plan Plan) bool {
	e := s.group.engine
	if plan.Next == Final || (plan.Wall || plan.Dated) && !e.hasWall.Load() {
		return false
	}
	due := e.dueOf(plan)
	if due < s.earliest || !s.wheel.file(entry, due, s.wake) {
		return false
	}
	entry.note(plan, due)
	return true
}

// tryCancel cancels a parked entry without Engine.mu, if it can.
func (s *shard) tryCancel(entry *Entry) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.holds(entry) || entry.is(tracked) {
		return false
	}
	s.wheel.remove(entry)
	s.uncounted--
	entry.flags |= canceled
	entry.retire()
	return true
}

// armLocked sets a shard's earliest and wake, and keeps Engine.armed in order. It needs both locks.
func (e *Engine) armLocked(s *shard, earliest, wake time.Duration) {
	was := s.wake
	s.earliest, s.wake = earliest, wake
	e.earliest = min(e.earliest, earliest)
	switch {
	case wake == was:
		return
	case was == never:
		heap.Push(&e.armed, s)
	case wake == never:
		heap.Remove(&e.armed, s.armedAt)
	default:
		heap.Fix(&e.armed, s.armedAt)
	}
	e.wake = never
	if len(e.armed) > 0 {
		e.wake = e.armed[0].wake
	}
}

// collectWakingLocked appends the shards that need attention soon, searching the heap
// from index i down. It lowers Engine.earliest to the wake of each shard at which the
// search stops, since nothing in that shard or below it is due before then.
func (e *Engine) collectWakingLocked(i int, shards []*shard) []*shard {
	if i >= len(e.armed) {
		return shards
	}
	s := e.armed[i]
	if s.wake > e.now+nearby {
		e.earliest = min(e.earliest, s.wake)
		return shards
	}
	return e.collectWakingLocked(2*i+2, e.collectWakingLocked(2*i+1, append(shards, s)))
}

// countPendingLocked collects the shards' counts, and returns how many entries are queued in all groups.
func (e *Engine) countPendingLocked() int {
	for _, s := range e.armed {
		s.lockAndCount()
		s.mu.Unlock()
	}
	return e.root.queued
}
