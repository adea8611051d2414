package engine

import (
	"context"
	"time"

	"github.com/punctual/punctual/internal/deadline"
)

// Call is one call of an entry's driver, and the context that the task gets in it.
// It is never reused, so a task that keeps its context finds it canceled for good.
type Call struct {
	deadline.Lazy
	entry  *Entry
	base   *time.Time // the planned time is base plus offset
	offset time.Duration
}

type callKey struct{}

// CallOf returns the call that ctx is or descends from, else nil.
func CallOf(ctx context.Context) *Call {
	call, _ := ctx.Value(callKey{}).(*Call)
	return call
}

// Value is part of context.Context.
func (c *Call) Value(key any) any {
	if key == (callKey{}) {
		return c
	}
	return c.Lazy.Value(key)
}

// String names the task, for a fake clock that finds it stuck.
func (c *Call) String() string { return c.entry.Snapshot().Name() }

// Cancel cancels the context.
func (c *Call) Cancel() {
	if c.Lazy.Cancel() {
		if timeline := c.entry.engine().Clocks.Timeline; timeline != nil {
			timeline.Announce(c.Done())
		}
	}
}

// Planned returns the wall time at which the run was due.
func (c *Call) Planned() time.Time { return c.base.Add(c.offset) }

// SetPlanned changes that time. Call it before user code sees the context.
func (c *Call) SetPlanned(planned time.Time) {
	c.offset = planned.Sub(*c.base)
	if c.Planned() != planned { // != also sees another location
		c.base, c.offset = new(planned), 0
	}
}

// Sleep waits for d on the clock of the call that ctx belongs to, else on the real one.
func Sleep(ctx context.Context, d time.Duration) error {
	c := systemClocks
	if call := CallOf(ctx); call != nil {
		c = call.entry.engine().Clocks
	}
	return await(ctx, c, nil, d)
}
