package facade

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/internal/clocks"
	"github.com/punctual/punctual/internal/engine"
	"github.com/punctual/punctual/internal/guard"
	"github.com/punctual/punctual/internal/replica"
)

// attempt is one run of a task, through all its tries.
type attempt struct {
	planned time.Time
	due     time.Duration // of this try, on the steady clock
	number  int           // zero if the worker found nothing to do
	policy  *policy
	claim   *replica.Claim // nil for a local run
}

// try is what becomes of an attempt on one worker.
type try struct {
	attempt
	body        Task // nil if it must not run after all
	began       clocks.Instant
	plan        engine.Plan // what was to follow it, as it began
	released    bool        // the entry goes on without it
	refusal     error       // by the other replicas
	started     bool
	interrupted bool
	announced   Event // its start, if anybody wants to know
}

var errMissed = fmt.Errorf("%w: it missed its time", executor.ErrCanceled)

// Run is part of engine.Driver.
func (t *task) Run(w *engine.Worker) {
	var a try
	guard.Try(w.Run, func(context.Context) error { return a.run(w) }, func(err error) { a.end(w, err) })
}

func (a *try) run(w *engine.Worker) error {
	a.begin(w)
	if a.body == nil {
		return nil
	}
	s, run := a.policy.schedule, w.Run
	if a.released {
		w.Release()
	}
	if a.claim != nil {
		defer a.claim.Release()
		a.refusal = s.peers.Acquire(run, a.claim)
		if a.refusal == nil && a.claim.Canceled() {
			a.refusal = executor.ErrCanceled
		}
		if a.refusal != nil {
			return nil
		}
		a.began = s.clocks.Now()
	}
	a.started = true
	if s.emitter.Heard() || s.emitter.Wraps() {
		a.announced = Event{Run: describe(w, a.number), Kind: Started, Time: timeOf(a.began), Lateness: a.began.Steady - a.due, Count: 1}
		s.emitter.Emit(a.announced)
	}
	if a.policy.timeout > 0 {
		run.SetTimeout(s.clock, a.policy.timeout)
	}
	defer func() { // at once, or a slow listener could make it time out
		a.interrupted = run.Canceled()
		run.Cancel()
	}()
	return s.emitter.Call(run, a.announced.Run, a.body)
}

// begin picks what the worker has come for, if anything.
func (a *try) begin(w *engine.Worker) {
	e := new(edit).open((*Handle)(w.Entry()), w)
	defer e.unlock()
	if w.Replan {
		e.restart()
	}
	if !e.pick(&a.attempt) {
		e.commit(nil)
		return
	}
	a.began = e.now
	a.released = (e.hasNext || e.awaitsEnd || e.kind == off) && (e.overlap == skipOverlap || e.overlap == allowOverlap)
	if a.released {
		mark(&e.ownExtra().released, w.Run)
	} else {
		e.ownProgress().holder = w.Run
	}
	w.Run.SetPlanned(a.planned)
	w.Expect(e.expectedEnd(a.policy.timeout))
	a.plan, e.edited = e.plan(), false
	a.body = w.Plan(a.plan)
}

// expectedEnd returns when an attempt that begins now times out, or the task is
// next due. With neither, it is expected to be quick.
func (e *edit) expectedEnd(timeout time.Duration) time.Duration {
	end := never
	switch {
	case e.hasNext:
		end = max(e.now.Convert(e.due(), false), e.now.Steady)
	case e.awaitsEnd:
		end = e.after(e.span).At
	case timeout == 0:
		end = e.now.Steady
	}
	if timeout > 0 {
		end = min(end, e.after(timeout).At)
	}
	return end
}

// pick fills in the attempt that should start now: a retry, a request or a planned time.
func (e *edit) pick(a *attempt) bool {
	x := e.progress.extra
	if len(x.retries) > 0 && x.retries[0].due <= e.now.Steady {
		*a, x.retries[0], x.retries = x.retries[0], attempt{}, x.retries[1:]
		return true
	}
	next := new(tick)
	var manual bool
	switch i := e.requested(); {
	case e.blocked():
		return false
	case i >= 0:
		r := x.requests[i]
		x.requests = slices.Delete(x.requests, i, i+1)
		*next, manual = tick{run: true, planned: e.now.Time(clocks.When{At: r.at}), due: r.at}, r.manual
		if !e.admit(next, false) {
			return false
		}
	case e.isPaused() || !e.isDue():
		return false
	default:
		e.take(e.missed, next)
		if !e.admit(next, e.overlap == skipOverlap && e.endedAfter(next.due)) {
			return false
		}
		e.countRun()
	}
	if e.overlap == replaceOverlap && len(x.retries) > 0 {
		x.retries = nil
	}
	a.planned, a.due, a.number = next.planned, next.due, 1
	a.policy, a.claim = e.policy, e.claim(next, manual)
	return true
}

// admit reports what a tick leaves out, and whether it gets a run. With no worker
// free, a time that overlapped a run is seen only after it.
func (e *edit) admit(next *tick, overlapped bool) bool {
	// A task whose runs pile up gets no more workers than it leaves to the others.
	running := e.progress.running()
	greedy := e.overlap == allowOverlap && running > 0 && running >= e.schedule.engine.Spare()
	if greedy {
		e.warn("task's runs have piled up, so new ones are skipped to leave workers for other tasks", slog.Int("running", running))
	}
	if greedy || overlapped || e.overlap == skipOverlap && e.progress.active() > 0 {
		if next.run {
			next.missed++
		}
		e.skip(next.planned, next.missed, ErrOverlap)
		return false
	}
	if next.missed > 0 {
		e.miss(next.planned, next.missed)
	}
	if !next.run && !e.kind.repeats() {
		e.ownExtra().outcome = errMissed
	}
	return next.run
}

// endedAfter reports whether the last run was still going at a steady time. It
// asks both clocks, as a step misleads either one.
func (e *edit) endedAfter(steady time.Duration) bool {
	p := e.progress
	return p.runs > 0 && p.lastEnd > steady && p.lastStart+p.lastDuration > e.now.Convert(clocks.When{At: steady}, true)
}

// end notes how the try went. The listeners and the handler come after the change
// of state, so that nothing they do can leave it half made.
func (a *try) end(w *engine.Worker, err error) {
	h := (*Handle)(w.Entry())
	now, replaced, broken := a.settle(h, w.Run, err)
	emitter := &h.schedule().emitter
	if a.started {
		w.Ran(err)
	}
	if a.started && emitter.Heard() {
		ended := a.announced
		ended.Kind, ended.Time, ended.Duration, ended.Err = Finished, timeOf(now), now.Steady-a.began.Steady, err
		if err != nil {
			ended.Kind = Failed
		}
		defer emitter.Emit(ended)
	}
	if broken != nil {
		defer emitter.Fail(errorhandling.Failure{Task: w.Name(), Planned: w.Run.Planned(), Attempt: 1, Err: broken})
	}
	if err != nil && (!replaced || !errors.Is(err, context.Canceled)) {
		emitter.Fail(errorhandling.Failure{Task: w.Name(), Planned: w.Run.Planned(), Attempt: max(a.number, 1), Err: err})
	}
}

// settle records the try, and plans a retry if there is to be one.
func (a *try) settle(h *Handle, run *engine.Run, err error) (now clocks.Instant, replaced bool, broken error) {
	e := h.edit()
	defer e.unlock()
	// Most runs change nothing, and so spare the engine's lock. One that did not
	// start always plans again, as a Resume may have passed over it.
	defer func() {
		if e.edited || a.released || !a.started || e.plan() != a.plan {
			e.commit(nil)
		}
	}()
	p, x := e.progress, e.progress.extra
	if x.broken != nil && !x.brokenReported {
		broken, x.brokenReported = x.broken, true
	}
	if p.holder == run {
		p.holder = nil
	}
	if x != noExtra {
		replaced = x.replaced[run]
		delete(x.replaced, run)
		delete(x.released, run)
	}
	if a.refusal != nil {
		e.skip(a.planned, 1, a.refusal)
	}
	if !a.started {
		return e.now, replaced, broken
	}
	e.record(a.began, err)
	if wait, again := a.policy.retry.Backoff(a.number, err); again && !a.interrupted && !replaced {
		retry := a.attempt
		retry.number, retry.due = a.number+1, e.after(wait).At
		e.ownExtra().addRetry(retry)
	}
	return e.now, replaced, broken
}

// claim says what a run needs of the other replicas: nil if nothing.
func (e *edit) claim(next *tick, manual bool) *replica.Claim {
	elected := e.schedule.elector != nil && e.kind.repeats() && !e.local && !manual
	if !elected && !e.shared(e.kind) {
		return nil
	}
	c := &replica.Claim{Name: e.name, Planned: next.planned, Timeout: e.timeout, Elected: elected, Canceled: e.handle.canceled}
	if !e.shared(e.kind) {
		return c
	}
	c.Exclusive, c.Waits = e.overlap != allowOverlap, e.overlap != skipOverlap
	if e.kind != fixedDelay {
		c.Following, c.Jitter = next.following, next.jitter
	} else if !manual {
		c.Rest = e.span + e.jitter
	}
	return c
}

func (h *Handle) canceled() bool { return errors.Is(h.snapshot().Prevented(), executor.ErrCanceled) }
