package facade

import (
	"cmp"
	"context"
	"time"

	"github.com/punctual/punctual/internal/engine"
	"github.com/punctual/punctual/timeutil"
)

// ErrEnded is returned by RunNow and Reschedule for a task that has completed or
// was canceled. After Stop they return executor.ErrShutdown instead.
var ErrEnded = engine.ErrEnded

// Handle controls one task.
type Handle engine.Entry

func (h *Handle) entry() *engine.Entry { return (*engine.Entry)(h) }
func (h *Handle) task() *task          { return h.entry().Adopt().(*task) }

// view is task for a caller that changes nothing.
func (h *Handle) view() *task { return h.entry().Peek().(*task) }

// Cancel lets no further run or retry start, and reports whether that prevented
// a run. A run under way goes on.
func (h *Handle) Cancel() bool { return h.entry().Cancel(false) }

// Interrupt is Cancel, and also cancels the contexts of runs under way.
func (h *Handle) Interrupt() bool { return h.entry().Cancel(true) }

// Wait returns once the task has completed: executor.ErrCanceled,
// executor.ErrShutdown, or else the outcome of its last run. If ctx ends first,
// it returns the context's error and leaves the task alone.
func (h *Handle) Wait(ctx context.Context) error { return h.entry().Wait(ctx) }

// Done is closed once the task's body has returned and will not run again.
func (h *Handle) Done() <-chan struct{} { return h.entry().Done() }

// Next returns when the task next runs, with guard and jitter. It is zero if the
// task has ended or is paused, or if that depends on when a run ends.
func (h *Handle) Next() time.Time { return h.entry().Next() }

// Pause lets no planned run start until Resume. A run under way finishes, with
// its retries.
func (h *Handle) Pause() {
	t := h.task()
	t.change(func(engine.Instant) { t.paused = true })
}

// Resume goes on from the task's next time; those that passed are reported as
// [Skipped]. A one-shot whose time has passed runs at once.
func (h *Handle) Resume() {
	t := h.task()
	t.change(func(now engine.Instant) {
		if t.paused {
			t.paused = false
			t.skipPausedLocked(now)
		}
	})
}

// RunNow asks for one extra run, also of a paused task, and does not wait for
// it. The overlap policy applies. The task's schedule does not change.
func (h *Handle) RunNow() error {
	if err := h.entry().Closed(); err != nil {
		return err
	}
	if t := h.task(); !t.change(t.requestLocked) {
		return h.entry().Closed()
	}
	return nil
}

// Reschedule makes the task follow rule from now on, with the same policies. If
// that is its schedule already, it keeps its next time. On an error nothing changes.
func (h *Handle) Reschedule(rule timeutil.Rule) error { return h.reschedule(byRule(rule), nil) }

// RescheduleEvery is Reschedule to the times of [Schedule.AddEvery].
func (h *Handle) RescheduleEvery(d time.Duration) error {
	return h.reschedule(every(d), engine.CheckPositive("period", d))
}

// RescheduleCron is Reschedule to the times of [Schedule.AddCron].
func (h *Handle) RescheduleCron(expr string) error {
	return h.reschedule(h.view().schedule.byCron(expr))
}

// RescheduleDelay is Reschedule to one run, d from now, as for a deadline that is put off.
func (h *Handle) RescheduleDelay(d time.Duration) error { return h.reschedule(after(d), nil) }

func (h *Handle) reschedule(timing timing, invalid error) error {
	if invalid != nil {
		return invalid
	}
	replaced, err := h.task().redefine(timing, nil, nil)
	if !replaced {
		return cmp.Or(err, h.entry().Closed())
	}
	return err
}
