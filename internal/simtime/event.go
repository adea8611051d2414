package simtime

import (
	"container/heap"
	"time"

	"github.com/punctual/punctual/internal/timemath"
)

// Event is a callback that can be set to fire at a monotonic time.
type Event struct {
	timeline *Timeline
	fire     func(*Turn) // called with no lock held
	sleeper  *sleeper    // woken in place of calling fire
	at       time.Duration
	order    uint64
	position int // in the heap, counted from 1; 0 when not set
}

// NewEvent returns an event that is not yet set.
func (t *Timeline) NewEvent(fire func(*Turn)) *Event { return &Event{timeline: t, fire: fire} }

// Set makes the event fire at a time, among others at that time by order.
// Never unsets it. It reports whether the event was set before.
func (e *Event) Set(at time.Duration, order uint64) bool {
	t := e.timeline
	t.lock()
	defer t.mu.Unlock()
	wasSet := e.setLocked(at, order)
	if at <= t.elapsed {
		t.watchLocked()
	}
	return wasSet
}

func (e *Event) setLocked(at time.Duration, order uint64) (wasSet bool) {
	if wasSet = e.position > 0; wasSet {
		heap.Remove(&e.timeline.events, e.position-1)
		e.position = 0
	}
	if e.at, e.order = at, order; at != timemath.Never {
		heap.Push(&e.timeline.events, e)
	}
	return wasSet
}

// OnJump has jumped called after each jump of the wall clock, until it is
// called again with nil.
func (e *Event) OnJump(jumped func()) {
	t := e.timeline
	t.lock()
	defer t.mu.Unlock()
	if t.observers[e] = jumped; jumped == nil {
		delete(t.observers, e)
	}
}

// Before is for indexed.Heap.
func (e *Event) Before(other *Event) bool {
	return e.at < other.at || e.at == other.at && e.order < other.order
}

// MovedTo is for indexed.Heap.
func (e *Event) MovedTo(index int) { e.position = index + 1 }
