// Package simtime is the simulated time behind fakeclock, as executors see it.
//
// Events fire one at a time on a driver goroutine. When a callback sleeps, it
// keeps that goroutine and a new driver takes over; when it wakes, it is the
// driver again. So at most one callback is awake, and order is deterministic.
// Inside a testing/synctest bubble, Advance itself is the driver (bubble.go).
package simtime

import (
	"sync"
	"time"

	"github.com/punctual/punctual/internal/goroutine"
	"github.com/punctual/punctual/internal/indexed"
)

// Timeline is a monotonic time, a wall time and the events that wait on them.
type Timeline struct {
	mu        sync.Mutex
	origin    time.Time     // the wall time at elapsed 0; Jump moves it
	elapsed   time.Duration // monotonic time
	target    time.Duration // how far elapsed may move
	events    indexed.Heap[*Event]
	observers map[*Event]func() // told of jumps
	gates     map[*gate]bool
	watches   map[<-chan struct{}]*watch
	suspects  []*watch // whose channels may have closed

	driver   *Turn                  // who may fire the next event
	awake    map[goroutine.ID]*Turn // the driver, and callbacks that were left behind
	fired    uint64                 // tells progress from a stall
	settled  chan struct{}          // non-nil while an Advance waits
	bubble   *bubble                // non-nil while an Advance waits inside a synctest bubble
	watching bool                   // a look at unattended work is under way
}

// Link lets a clock carry a timeline without exporting it: embed it.
type Link struct{ timeline *Timeline }

func (l Link) linked() *Timeline { return l.timeline }

// New returns a link to a new timeline whose wall clock reads start.
func New(start time.Time) Link {
	return Link{&Timeline{
		origin:    start.Round(0),
		observers: map[*Event]func(){},
		gates:     map[*gate]bool{},
		watches:   map[<-chan struct{}]*watch{},
		awake:     map[goroutine.ID]*Turn{},
	}}
}

// Of returns the timeline behind a clock that embeds a Link, else nil.
func Of(clock interface{ Now() time.Time }) *Timeline {
	if carrier, ok := clock.(interface{ linked() *Timeline }); ok {
		return carrier.linked()
	}
	return nil
}

// Now returns the wall time.
func (t *Timeline) Now() time.Time {
	t.lock()
	defer t.mu.Unlock()
	return t.origin.Add(t.elapsed)
}

// Elapsed returns the monotonic time.
func (t *Timeline) Elapsed() time.Duration {
	t.lock()
	defer t.mu.Unlock()
	return t.elapsed
}
