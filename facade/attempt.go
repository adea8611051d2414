package facade

import (
	"context"
	"errors"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/internal/clocks"
	"github.com/punctual/punctual/internal/engine"
	"github.com/punctual/punctual/internal/guard"
)

// attempt is one visit of a worker to a task, which usually calls the task's body once.
// It may call nothing: the time may be skipped, or the task paused or canceled just before.
type attempt struct {
	run    // zero if the worker found nothing to start
	task   *task
	worker *engine.Worker

	body        Task // nil if it must not be called
	began       clocks.Instant
	releases    bool  // it lets go of the entry, so that the task can come due while the body runs
	isLast      bool  // no planned time was left when it began
	skippedFor  error // why the body was not called after all
	started     bool  // callBody was reached, so listeners have heard Started
	interrupted bool  // its context was canceled before it returned; a timeout does not count
	superseded  bool  // a newer run has taken the place of its run
	start       Event // zero if there is no listener and no middleware
}

// Run is part of engine.Driver. A worker calls it when the task's plan is due.
func (t *task) Run(w *engine.Worker) {
	a := attempt{task: t, worker: w}
	guard.Try(w.Call, a.perform, a.end)
}

// perform picks a run, asks the locker or elector whether this replica may make it, and calls the body.
func (a *attempt) perform(context.Context) error {
	a.begin()
	if a.body == nil {
		return nil
	}
	if a.releases {
		a.worker.Release()
	}
	if a.claim != nil {
		defer a.claim.Release()
		a.skippedFor = a.acquireClaim()
		if a.skippedFor != nil {
			return nil
		}
	}
	return a.callBody()
}

// begin picks the run that the worker has come for, and notes that it is under way.
func (a *attempt) begin() {
	e, w := a.task.edit(), a.worker
	defer e.unlock()
	if w.Corrected {
		e.beginAgain()
	}
	if !e.pickRun(&a.run) {
		return
	}
	a.began = e.now
	a.isLast = e.phase == exhausted
	// These two policies need a worker at each planned time, also during a run.
	a.releases = !a.isLast && (e.overlap == skipOverlap || e.overlap == allowOverlap)
	if a.releases {
		e.editExtra().released.add(w.Call)
	} else {
		e.editProgress().holder = w.Call
	}
	w.Call.SetPlanned(a.planned)
	w.Expect(e.expectedEnd(a.timeout))
	a.body = e.commitRun(w)
}

// expectedEnd returns the steady time by which an attempt that begins now should have
// ended: its timeout or the task's next time, whichever is sooner. With neither, that
// is now. The engine logs the attempt as stuck a minute after this time.
func (v *view) expectedEnd(timeout time.Duration) time.Duration {
	end := never
	switch {
	case v.phase == scheduled:
		end = max(v.now.SteadyAt(v.due()), v.now.Steady)
	case v.phase == awaitingEnd:
		end = v.after(v.gap).At
	case timeout == 0:
		end = v.now.Steady
	}
	if timeout > 0 {
		end = min(end, v.after(timeout).At)
	}
	return end
}

// callBody announces the attempt, and calls the body inside the middleware. No lock is held.
func (a *attempt) callBody() error {
	s, ctx := a.schedule, a.worker.Call
	a.started = true
	if s.emitter.Heard() || s.emitter.Wraps() {
		run := Run{Task: a.worker.Name(), Named: a.task.name() != "", Planned: a.planned, Attempt: a.number}
		a.start = Event{Run: run, Kind: Started, Time: timeOf(a.began), Lateness: a.began.Steady - a.due, Count: 1}
		s.emitter.Emit(a.start)
	}
	if a.timeout > 0 {
		ctx.SetTimeout(s.clock, a.timeout)
	}
	defer func() { // before the listeners, or a slow one could make the attempt time out
		a.interrupted = ctx.Canceled()
		ctx.Cancel()
	}()
	return s.emitter.Call(ctx, a.start.Run, a.body)
}

// end is called once for each Run, however that went. It changes the task's state
// first, so that nothing which a listener or the error handler does can leave it half changed.
func (a *attempt) end(err error) {
	s, ended := a.settle(err)
	if a.started {
		a.worker.Ran(err)
	}
	if a.started && s.emitter.Heard() {
		event := a.start
		event.Kind, event.Time, event.Duration, event.Err = Finished, timeOf(ended), ended.Steady-a.began.Steady, err
		if err != nil {
			event.Kind = Failed
		}
		defer s.emitter.Emit(event) // also if the error handler calls Goexit
	}
	// An attempt that stops because ReplaceOverlap has canceled it is no news to the error handler.
	wasReplaced := a.superseded && a.interrupted && errors.Is(err, context.Canceled)
	if err != nil && !wasReplaced {
		s.emitter.Fail(errorhandling.Failure{Task: a.worker.Name(), Planned: a.worker.Call.Planned(), Attempt: max(a.number, 1), Err: err})
	}
}

// settle notes that the attempt is over, and plans what follows it.
func (a *attempt) settle(err error) (s *Schedule, ended clocks.Instant) {
	e, call := a.task.edit(), a.worker.Call
	defer e.unlock()
	before := e.position
	defer func() { // also if a method of err panics
		// Most attempts leave the plan as begin committed it, and so can spare the engine's lock.
		samePlan := a.started && e.position == before && e.phase != awaitingEnd && e.extraOrNil() == nil
		if !samePlan {
			e.commit(nil)
		}
	}()
	if p := e.progress; p != nil && p.holder == call {
		p.holder = nil
	}
	if x := e.extraOrNil(); x != nil {
		a.superseded = x.superseded[call]
		delete(x.superseded, call)
		delete(x.released, call)
	}
	if a.skippedFor != nil {
		e.skip(a.planned, 1, a.skippedFor)
	}
	if a.started {
		e.record(a.began, err)
		if x := e.extraOrNil(); x != nil && a.isLast {
			x.lastEnd = -never // a time that was added meanwhile has waited for this run, so SkipOverlap must not skip it
		}
		a.retryOrEndRun(&e, err)
	}
	return e.schedule, e.now
}

// retryOrEndRun queues the run's next attempt, if it is to have one.
func (a *attempt) retryOrEndRun(e *edit, err error) {
	wait, again := a.retry.Backoff(a.number, err)
	if !again || a.interrupted || a.superseded {
		return // the run is over, and err is its outcome
	}
	retry := a.run
	retry.number, retry.due = a.number+1, e.after(wait).At
	e.editExtra().addRetry(retry)
}
