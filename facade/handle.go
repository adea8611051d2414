package facade

import (
	"cmp"
	"context"
	"time"

	"github.com/punctual/punctual/internal/argument"
	"github.com/punctual/punctual/internal/engine"
	"github.com/punctual/punctual/internal/missed"
	"github.com/punctual/punctual/timeutil"
)

// ErrEnded is returned by RunNow and Reschedule for a task that has completed or
// was canceled. After Stop they return executor.ErrShutdown instead.
var ErrEnded = errEnded

// Handle controls one task.
type Handle entry

// These keep the engine's names, which mean nothing to a user, out of the documentation.
type entry = engine.Entry

var errEnded = engine.ErrEnded

func (h *Handle) entry() *engine.Entry      { return (*engine.Entry)(h) }
func (h *Handle) snapshot() engine.Snapshot { return h.entry().Snapshot() }

// Cancel lets no further run or retry start, and reports whether that prevented
// a run. A run under way goes on.
func (h *Handle) Cancel() bool { return h.entry().Cancel(false) }

// Interrupt is Cancel, and also cancels the contexts of runs under way.
func (h *Handle) Interrupt() bool {
	prevented := h.entry().Cancel(true)
	if t := h.peek(); t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.progress.eachRunning((*engine.Run).Cancel)
	}
	return prevented
}

// Wait returns once the task has completed: executor.ErrCanceled,
// executor.ErrShutdown, or else the outcome of its last run. If ctx ends first,
// it returns the context's error and leaves the task alone.
func (h *Handle) Wait(ctx context.Context) error {
	err := h.entry().Wait(ctx)
	if t := h.peek(); t != nil && err == nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		return cmp.Or(t.progress.extra.broken, t.progress.extra.outcome)
	}
	return err
}

// Done is closed once the task's body has returned and will not run again.
func (h *Handle) Done() <-chan struct{} { return h.entry().Done() }

// Next returns when the task next runs, with guard and jitter. It is zero if the
// task has ended, is paused or is switched off, or if that depends on when a run ends.
func (h *Handle) Next() time.Time {
	e := h.view(h.schedule().clocks.Now())
	defer e.unlock()
	return e.nextTime(h.snapshot())
}

// Pause lets no planned run start until Resume. A run under way finishes, with
// its retries.
func (h *Handle) Pause() {
	e := h.edit()
	defer e.close()
	e.paused = true
}

// Resume goes on from the task's next time; those that passed are reported as
// [Skipped]. A one-shot whose time has passed runs at once.
func (h *Handle) Resume() {
	if h.peek() == nil {
		return
	}
	e := h.edit()
	defer e.close()
	if e.paused {
		e.paused = false
		e.skipPaused()
	}
}

// skipPaused drops the times that passed during a pause. A one-shot keeps its time.
func (e *edit) skipPaused() {
	if !e.isPaused() && e.kind.repeats() && e.isDue() && e.handle.snapshot().Prevented() == nil {
		var passed tick
		e.take(missed.Policy{}, &passed)
		e.skip(passed.planned, passed.missed+1, ErrPaused)
	}
}

// RunNow asks for one extra run, also of a paused task, and does not wait for
// it. The overlap policy applies. The task's schedule does not change.
func (h *Handle) RunNow() error {
	if err := h.snapshot().Closed(); err != nil {
		return err
	}
	e := h.edit()
	defer e.unlock()
	asked := e.requested() >= 0
	queues := e.overlap == allowOverlap || e.missed.Mode == missed.RunAll || e.missed.Mode == missed.RunWithin
	if e.overlap == skipOverlap && (asked || e.progress.active() > 0) || asked && !queues {
		e.skip(timeOf(e.now), 1, ErrOverlap)
	} else {
		x := e.ownExtra()
		x.requests = append(x.requests, request{at: e.now.Steady, manual: true})
	}
	if ended := e.commit(nil); ended {
		return h.snapshot().Closed()
	}
	return nil
}

// Reschedule makes the task follow rule from now on, with the same policies. If
// that is its schedule already, it keeps its next time. On an error nothing changes.
func (h *Handle) Reschedule(rule timeutil.Rule) error { return h.reschedule(new(byRule(rule)), nil) }

// RescheduleEvery is Reschedule to the times of [Schedule.AddEvery].
func (h *Handle) RescheduleEvery(d time.Duration) error {
	return h.reschedule(every(d), argument.Positive("period", d))
}

// RescheduleCron is Reschedule to the times of [Schedule.AddCron].
func (h *Handle) RescheduleCron(expr string) error { return h.reschedule(h.schedule().byCron(expr)) }

// RescheduleDelay is Reschedule to one run, d from now, as for a deadline that is
// put off. Moving a delay that is pending allocates nothing. If a run is under
// way, the new one follows it; once the task has completed, the error is [ErrEnded].
func (h *Handle) RescheduleDelay(d time.Duration) error {
	if h.entry().Reset(d) {
		return nil
	}
	return h.reschedule(after(d), nil)
}

func (h *Handle) reschedule(timing *timing, invalid error) error {
	if invalid != nil {
		return invalid
	}
	replaced, err := h.redefine(&draft{timing: *timing})
	if !replaced && err == nil {
		return h.snapshot().Closed()
	}
	return err
}
