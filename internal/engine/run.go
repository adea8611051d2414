package engine

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/internal/deadline"
)

// Run is one run of an entry, and its context. It is never reused, so it stays
// true after the run. The real, cancelable context is made only on demand.
type Run struct {
	entry  *Entry
	base   *time.Time // the planned time is base plus offset
	offset time.Duration
	inner  atomic.Pointer[cancelable]
}

type cancelable struct {
	context.Context
	cancel   context.CancelFunc
	canceled atomic.Bool // also if it had timed out by then
}

func newCancelable() *cancelable {
	ctx, cancel := context.WithCancel(context.Background())
	return &cancelable{Context: ctx, cancel: cancel}
}

var alreadyCanceled = func() *cancelable { c := newCancelable(); c.cancel(); return c }()

type runKey struct{}

// RunOf returns the run that ctx is or descends from, else nil.
func RunOf(ctx context.Context) *Run {
	run, _ := ctx.Value(runKey{}).(*Run)
	return run
}

// Deadline is part of context.Context.
func (r *Run) Deadline() (time.Time, bool) {
	if inner := r.inner.Load(); inner != nil {
		return inner.Deadline()
	}
	return time.Time{}, false
}

// SetTimeout gives the context a deadline, far more cheaply than a context
// derived from it would. Call it before the task sees the context.
func (r *Run) SetTimeout(d time.Duration) {
	for {
		parent, inner := context.Background(), r.inner.Load()
		if inner != nil {
			parent = inner // a Cancel under way may be about to cancel that one
		}
		ctx, cancel := deadline.After(parent, r.entry.engine().Clock, d)
		if r.inner.CompareAndSwap(inner, &cancelable{Context: ctx, cancel: cancel}) {
			return
		}
		cancel()
	}
}

// Done is part of context.Context.
func (r *Run) Done() <-chan struct{} {
	if r.inner.Load() == nil {
		r.inner.CompareAndSwap(nil, newCancelable())
	}
	return r.inner.Load().Done()
}

// Err is part of context.Context.
func (r *Run) Err() error {
	if inner := r.inner.Load(); inner != nil {
		return inner.Err()
	}
	return nil
}

// Value is part of context.Context. Passing keys on to the inner context lets
// derived contexts attach to it with no goroutine.
func (r *Run) Value(key any) any {
	if key == (runKey{}) {
		return r
	}
	if inner := r.inner.Load(); inner != nil {
		return inner.Value(key)
	}
	return nil
}

// String names the task.
func (r *Run) String() string { return r.entry.Snapshot().Name() }

// Cancel cancels the context.
func (r *Run) Cancel() {
	if r.inner.Load() == alreadyCanceled || r.inner.CompareAndSwap(nil, alreadyCanceled) {
		return
	}
	inner := r.inner.Load()
	inner.canceled.Store(true)
	inner.cancel()
	if timeline := r.entry.engine().clock.timeline; timeline != nil {
		timeline.Announce(r.Done())
	}
}

// Canceled reports whether Cancel has been called, even after a timeout.
func (r *Run) Canceled() bool {
	inner := r.inner.Load()
	return inner != nil && (inner.canceled.Load() || errors.Is(inner.Err(), context.Canceled))
}

// Planned returns the wall time at which the run was due.
func (r *Run) Planned() time.Time { return r.base.Add(r.offset) }

// SetPlanned changes that time. Call it before user code sees the context.
func (r *Run) SetPlanned(planned time.Time) {
	r.offset = planned.Sub(*r.base)
	if r.Planned() != planned { // != also sees another location
		r.base, r.offset = new(planned), 0
	}
}

// Sleep waits for d on the clock of the run that ctx belongs to, else on the real one.
func Sleep(ctx context.Context, d time.Duration) error {
	c := &systemClock
	if run := RunOf(ctx); run != nil {
		c = &run.entry.engine().clock
	}
	return c.await(ctx, nil, d)
}
