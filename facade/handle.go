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

// errEnded keeps the engine's name, which means nothing to a user, out of the documentation.
var errEnded = engine.ErrEnded

// Handle controls one task.
type Handle task

func (h *Handle) task() *task { return (*task)(h) }

// Cancel lets no further run or retry start, and reports whether that prevented
// a run. A run under way goes on.
func (h *Handle) Cancel() bool { return h.entry.Cancel(false) }

// Interrupt is Cancel, and also cancels the contexts of runs under way.
func (h *Handle) Interrupt() bool {
	prevented := h.entry.Cancel(true)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.task().eachAttempt((*engine.Call).Cancel)
	return prevented
}

// Wait returns once the task has completed: executor.ErrCanceled,
// executor.ErrShutdown, or else the outcome of its last run. If ctx ends first,
// it returns the context's error and leaves the task alone.
func (h *Handle) Wait(ctx context.Context) error {
	if err := h.entry.Wait(ctx); err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	x := h.task().readExtra()
	return cmp.Or(x.ruleError, x.lastError)
}

// Done is closed once the task's body has returned and will not run again.
func (h *Handle) Done() <-chan struct{} { return h.entry.Done() }

// Next returns when the task next runs, with guard and jitter. It is zero if the
// task has ended, is paused or is switched off, or if that depends on when a run ends.
func (h *Handle) Next() time.Time {
	v := h.task().viewNow()
	defer v.mu.Unlock()
	return v.nextTime(h.entry.Snapshot())
}

// Pause lets no planned run start until Resume. A run under way finishes, with
// its retries.
func (h *Handle) Pause() {
	e := h.task().edit()
	defer e.unlock()
	e.paused = true
	e.commit(nil)
}

// Resume goes on from the task's next time; those that passed are reported as
// [Skipped]. A one-shot whose time has passed runs at once.
func (h *Handle) Resume() {
	e := h.task().edit()
	defer e.unlock()
	if e.paused {
		e.paused = false
		e.resume()
	}
}

// resume is for when a pause has ended. Unless another holds the task, it skips the
// times that passed meanwhile. A one-shot keeps its time.
func (e *edit) resume() {
	defer e.commit(nil) // also if the task's rule calls Goexit
	if !e.isPaused() && e.kind.repeats() && e.isDue() && !e.entry.Snapshot().HasEnded() {
		var passed tick
		e.advance(missed.Policy{}, &passed)
		e.skip(passed.planned, passed.missed+1, ErrPaused)
	}
}

// RunNow asks for one extra run, also of a paused task, and does not wait for
// it. The overlap policy applies. The task's schedule does not change. For a
// one-shot, the new run takes the place of any retries that it would wait for.
func (h *Handle) RunNow() error {
	if err := h.entry.Closed(); err != nil {
		return err
	}
	e := h.task().edit()
	defer e.unlock()
	if !e.takesRequest() {
		e.skip(timeOf(e.now), 1, ErrOverlap)
	} else {
		x := e.editExtra()
		x.requests = append(x.requests, request{at: e.now.Steady, manual: true})
	}
	if !e.kind.repeats() && e.overlap == waitOverlap {
		e.supersedeRuns() // else the new run would wait behind the retries, and a shutdown meanwhile would drop it
	}
	if !e.commit(nil) {
		return h.entry.Closed()
	}
	return nil
}

// takesRequest reports whether one more RunNow gets a run of its own. Requests that pile
// up become one, unless runs may overlap or the missed-run policy asks for every run.
func (t *task) takesRequest() bool {
	oneWaits := t.firstRequest() >= 0
	if t.overlap == skipOverlap {
		return !oneWaits && t.unfinished() == 0
	}
	return !oneWaits || t.overlap == allowOverlap || t.missed.Mode == missed.RunAll || t.missed.Mode == missed.RunWithin
}

// Reschedule makes the task follow rule from now on, with the same policies. If
// that is its schedule already, it keeps its next time. On an error nothing changes.
func (h *Handle) Reschedule(rule timeutil.Rule) error { return h.reschedule(byRule(rule), nil) }

// RescheduleEvery is Reschedule to the times of [Schedule.AddEvery].
func (h *Handle) RescheduleEvery(d time.Duration) error {
	return h.reschedule(every(d), argument.Positive("period", d))
}

// RescheduleCron is Reschedule to the times of [Schedule.AddCron].
func (h *Handle) RescheduleCron(expr string) error {
	h.mu.Lock()
	s := h.schedule
	h.mu.Unlock()
	return h.reschedule(s.byCron(expr))
}

// RescheduleDelay is Reschedule to one run, d from now, as for a deadline that is
// put off. Moving a delay that is pending allocates nothing. If a run is under
// way, the new one follows it; once the task has completed, the error is [ErrEnded].
func (h *Handle) RescheduleDelay(d time.Duration) error { return h.reschedule(after(d), nil) }

func (h *Handle) reschedule(timing *timing, invalid error) error {
	if invalid != nil {
		return invalid
	}
	accepted, err := h.task().redefine(&draft{timing: *timing})
	if !accepted && err == nil {
		return h.entry.Closed()
	}
	return err
}
