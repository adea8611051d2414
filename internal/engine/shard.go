package engine

import (
	"container/heap"
	"sync"
	"time"
)

const maxShards = 64

// shard is a wheel with a lock of its own, taken after Engine.mu. That lock alone
// is enough to add, move or cancel a parked entry, as long as the engine need not
// wake sooner for it. So processors that each keep to a shard do not hold each
// other up, and whoever looks at an entry that may be parked needs both locks.
type shard struct {
	group *Group
	home  Home // of the entries that have the group's driver and need no order

	_         [64]byte // keeps the above and other shards off the lock's cache line
	mu        sync.Mutex
	wheel     wheel
	uncounted int // entries added, less those canceled, that the group's count lacks

	// Written under both locks.
	earliest time.Duration // no entry is due before it
	wake     time.Duration // when the wheel needs attention
	shut     bool          // every change needs Engine.mu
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

// isOpen reports whether its lock alone will do. The engine collects counts only from armed shards.
func (s *shard) isOpen() bool { return !s.shut && s.wake != never }

func (s *shard) holds(entry *Entry) bool { return s.isOpen() && entry.place != unparked }

// tryAdd queues a new entry without Engine.mu, if it can.
func (s *shard) tryAdd(entry *Entry) bool {
	e := s.group.engine
	if !s.mu.TryLock() {
		s.group.contended.CompareAndSwap(false, true)
		s.mu.Lock()
	}
	defer s.mu.Unlock()
	if entry.is(Final) || entry.is(onWall) && !e.hasWall.Load() || !s.tryPark(entry, e.steadyDue(entry)) {
		return false
	}
	entry.become(queued)
	s.uncounted++
	return true
}

// tryMove gives a parked entry another time without Engine.mu, if it can.
func (s *shard) tryMove(entry *Entry, due time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.holds(entry) && entry.flags&(Movable|Final|onWall) == Movable && s.tryPark(entry, due)
}

func (s *shard) tryPark(entry *Entry, due time.Duration) bool {
	return s.isOpen() && due >= s.earliest && s.wheel.file(entry, due, s.wake)
}

// tryCancel cancels a parked entry without Engine.mu, if it can.
func (s *shard) tryCancel(entry *Entry) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.holds(entry) || entry.is(Final|tracked) {
		return false
	}
	s.wheel.discard(entry)
	s.uncounted--
	entry.flags |= canceled
	entry.retire(nil)
	return true
}

// armLocked sets a shard's bounds. It needs both locks.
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

// wakingLocked appends the shards that need attention soon, from index i of the
// heap down. Where it stops, a shard's wake bounds all that is due below it.
func (e *Engine) wakingLocked(i int, shards []*shard) []*shard {
	if i >= len(e.armed) {
		return shards
	}
	s := e.armed[i]
	if s.wake > e.now+nearby {
		e.earliest = min(e.earliest, s.wake)
		return shards
	}
	return e.wakingLocked(2*i+2, e.wakingLocked(2*i+1, append(shards, s)))
}

// pendingLocked counts the queued entries of all groups.
func (e *Engine) pendingLocked() int {
	for _, s := range e.armed {
		s.lockAndCount()
		s.mu.Unlock()
	}
	return e.root.queued
}
