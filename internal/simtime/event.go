package simtime

import (
	"container/heap"
	"time"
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
	t.mu.Lock()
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
	}
	if e.at, e.order = at, order; at != Never {
		heap.Push(&e.timeline.events, e)
	}
	return wasSet
}

// OnJump has jumped called after each jump of the wall clock, until it is
// called again with nil.
func (e *Event) OnJump(jumped func()) {
	t := e.timeline
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.observers[e] = jumped; jumped == nil {
		delete(t.observers, e)
	}
}

type eventHeap []*Event

func (h eventHeap) Len() int { return len(h) }

func (h eventHeap) Less(i, j int) bool {
	return h[i].at < h[j].at || h[i].at == h[j].at && h[i].order < h[j].order
}

func (h eventHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].position, h[j].position = i+1, j+1
}

func (h *eventHeap) Push(event any) {
	*h = append(*h, event.(*Event))
	event.(*Event).position = len(*h)
}

func (h *eventHeap) Pop() any {
	last := len(*h) - 1
	event := (*h)[last]
	(*h)[last], *h, event.position = nil, (*h)[:last], 0
	return event
}
