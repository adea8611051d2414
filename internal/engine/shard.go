package engine

import (
	"container/heap"
	"sync"
	"time"
	"unsafe"
)

const maxShards = 64

// shard is a wheel with its own lock.
type shard struct {
	group *Group
	home  home

	_     [64]byte // keeps the above and the neighbors off the lock's cache line
	mu    sync.Mutex
	wheel wheel
	quick int // entries added, less those canceled, without Engine.mu

	// Written under both locks.
	earliest, wake time.Duration // at most the wheel's bounds, but see pullLocked
	shut           bool          // every change must take Engine.mu

	index int // in Engine.armed, where it is unless wake is never
}

// ownShard returns the shard that this goroutine keeps coming back to, chosen by
// where its stack lies. Any shard would be correct.
func (g *Group) ownShard() *shard {
	var local byte
	hash := uint64(uintptr(unsafe.Pointer(&local))>>11) * 0x9E3779B97F4A7C15
	return &g.shards[(hash>>32)*uint64(len(g.shards))>>32]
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
