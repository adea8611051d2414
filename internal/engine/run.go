package engine

import (
	"context"
	"time"

	"github.com/punctual/punctual/internal/deadline"
)

// Run is one run of an entry, and its context. It is never reused, so it stays
// canceled after the run.
type Run struct {
	deadline.Lazy
	entry  *Entry
	base   *time.Time // the planned time is base plus offset
	offset time.Duration
}

type runKey struct{}

// RunOf returns the run that ctx is or descends from, else nil.
func RunOf(ctx context.Context) *Run {
	run, _ := ctx.Value(runKey{}).(*Run)
	return run
}

// Value is part of context.Context.
func (r *Run) Value(key any) any {
	if key == (runKey{}) {
		return r
	}
	return r.Lazy.Value(key)
}

// String names the task, while that has not completed.
func (r *Run) String() string { return r.entry.Snapshot().Name() }

// Cancel cancels the context.
func (r *Run) Cancel() {
	if r.Lazy.Cancel() {
		if timeline := r.entry.engine().Clocks.Timeline; timeline != nil {
			timeline.Announce(r.Done())
		}
	}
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
	c := systemClocks
	if run := RunOf(ctx); run != nil {
		c = run.entry.engine().Clocks
	}
	return await(ctx, c, nil, d)
}
