package engine

import (
	"container/heap"
	"sync"
	"sync/atomic"
	"time"
)

const maxShards = 64

// shard is a wheel with its own lock.
type shard struct {
	group *Group
	home  Home // of the entries that have the group's driver

	_         [64]byte // keeps the above and the neighbors off the lock's cache line
	mu        sync.Mutex
	wheel     wheel
	uncounted int // entries added, less those canceled, without Engine.mu

	// Written under both locks.
	earliest, wake time.Duration // at most the wheel's bounds, but see pullLocked
	shut           bool          // every change must take Engine.mu

	index int // in Engine.armed, where it is unless wake is never
}

// A sync.Pool keeps an item for each processor, so one that takes a ticket and
// puts it back gets the same number nearly every time.
var (
	tickets    = sync.Pool{New: func() any { return new(lastTicket.Add(1)) }}
	lastTicket atomic.Uint32
)

// processor returns a number that tends to stay the same on one processor, and to
// differ on others. Each then keeps to its own shard, though any would be correct.
func processor() uint32 {
	ticket := tickets.Get().(*uint32)
	tickets.Put(ticket)
	return *ticket
}

func (g *Group) shardFor(n uint32) *shard { return &g.shards[n&uint32(len(g.shards)-1)] }

// parkNew queues a new entry without Engine.mu, unless the engine must then wake sooner.
func (entry *Entry) parkNew() bool {
	s := entry.shard()
	e := s.group.engine
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shut || entry.is(Final|Held) || entry.is(onWall) && !e.hasWall.Load() {
		return false
	}
	if due := e.steadyDue(entry); due < s.earliest || !s.wheel.move(entry, due, s.wake) {
		return false
	}
	entry.become(queued)
	s.uncounted++
	return true
}

// cancelParked cancels an entry without Engine.mu, if it can.
func (entry *Entry) cancelParked() bool {
	s := entry.shard()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shut || entry.place == unparked || entry.flags&(queued|tied) != queued {
		return false
	}
	s.wheel.discard(entry)
	s.uncounted--
	entry.flags |= canceled
	entry.retire(nil)
	return true
}

// moveParked moves an entry without Engine.mu, if it can.
func (entry *Entry) moveParked(due time.Duration) bool {
	s := entry.shard()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shut || entry.place == unparked || entry.flags&(queued|Movable|onWall) != queued|Movable {
		return false
	}
	return due >= s.earliest && s.wheel.move(entry, due, s.wake)
}

// Before is for indexed.Heap.
func (s *shard) Before(other *shard) bool { return s.wake < other.wake }

// MovedTo is for indexed.Heap.
func (s *shard) MovedTo(index int) { s.index = index }

// boundLocked sets a shard's bounds, under both locks.
func (e *Engine) boundLocked(s *shard, earliest, wake time.Duration) {
	was := s.wake
	s.earliest, s.wake = earliest, wake
	switch {
	case wake == was:
	case was == never:
		heap.Push(&e.armed, s)
	case wake == never:
		heap.Remove(&e.armed, s.index)
	default:
		heap.Fix(&e.armed, s.index)
	}
	e.earliest, e.wake = min(e.earliest, earliest), never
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
