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
	suspects  []*watch // watches whose channels may have closed, to check before time moves

	driver   *Turn                  // who may fire the next event
	awake    map[goroutine.ID]*Turn // the driver, and callbacks that blocked for so long that it went on without them
	fired    uint64                 // counts events, so that a watcher can tell whether any has fired since it last looked
	settled  chan struct{}          // non-nil while an Advance waits
	bubble   *bubble                // non-nil while an Advance waits inside a synctest bubble
	watching bool                   // watchLocked's timer is set
}

// Link lets a clock carry a timeline without exporting it. The clock embeds a Link,
// and [Of] gets the timeline back.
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
