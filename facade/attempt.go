package facade

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/internal/engine"
	"github.com/punctual/punctual/internal/replica"
)

// attempt is one run of a task, through all its tries.
type attempt struct {
	planned time.Time
	due     time.Time // of this try or the next, by the steady clock
	number  int
	policy  *policy
	replica *replica.Claim // nil for a local run

	// Guarded by the task's lock.
	run      *engine.Run // nil while waiting to try again
	taken    time.Time   // by a worker, on the steady clock
	patience time.Duration
	watchdog clockwork.Timer
	released bool // the entry goes on without it
	replaced bool

	// The running goroutine's own.
	refusal     error // by the other replicas
	started     bool
	interrupted bool
	began       engine.Instant
}

// spareAttempts keeps frequent runs from keeping the collector busy.
var spareAttempts = sync.Pool{New: func() any { return new(attempt) }}

func (a *attempt) replace() {
	a.replaced = true
	a.run.Cancel()
}

var errMissed = fmt.Errorf("%w: it missed its time", executor.ErrCanceled)

// Run is part of engine.Driver.
func (t *task) Run(run *engine.Run, replan bool) error {
	a := t.begin(run, replan)
	if a == nil {
		return nil
	}
	if a.released {
		run.Release()
	}
	if a.patience > 0 {
		t.schedule.callPatrol()
	}
	if a.replica != nil {
		defer a.replica.Release()
		a.refusal = t.schedule.peers.Acquire(run, a.replica)
		if a.refusal == nil && t.canceled() {
			a.refusal = executor.ErrCanceled
		}
		if a.refusal != nil {
			return nil
		}
		a.began = t.schedule.engine.Now()
	}
	a.started = true
	t.announce(a, Started, a.began, nil)

	body := *t.body.Load()
	if a.policy.timeout > 0 {
		run.SetTimeout(a.policy.timeout)
	}
	defer func() { // at once, or a slow listener could make it time out
		a.interrupted = run.Canceled()
		run.Cancel()
	}()
	if around := t.schedule.around; around != nil {
		return around(run, t.describe(a.planned, a.number), errorhandling.Wrap(body))
	}
	return body(run)
}

// begin picks what run is for, if anything.
func (t *task) begin(run *engine.Run, replan bool) (a *attempt) {
	alive := t.change(func(now engine.Instant) {
		if replan {
			t.restart(now)
		}
		if a = t.pickLocked(now); a == nil {
			return
		}
		a.run, a.taken, a.began, a.started = run, now.Steady, now, false
		a.patience, a.watchdog = t.patienceLocked(a, now), nil
		a.released = (t.hasNext || t.awaitsEnd) && (t.policy.overlap == skipOverlap || t.policy.overlap == allowOverlap)
		t.active.start(a)
		run.SetPlanned(a.planned)
	})
	if !alive && t.entry.Prevented() != nil { // since the worker took the entry
		return nil
	}
	return a
}

func (t *task) pickLocked(now engine.Instant) *attempt {
	if a := t.active.dueRetry(now); a != nil {
		return a
	}
	if t.blockedLocked() {
		return nil
	}
	var next tick
	var manual bool
	switch i := t.requestedLocked(); {
	case i >= 0:
		r := t.requests[i]
		t.requests = slices.Delete(t.requests, i, i+1)
		next, manual = tick{planned: now.Convert(engine.When{Time: r.at}, true), due: r.at}, r.manual
		if t.policy.overlap == skipOverlap && t.active.count() > 0 { // a pause held it back until now
			t.noteLocked(Skipped, next.planned, 1, ErrOverlap, now)
			return nil
		}
	case t.pausedLocked() || !t.isDue(now):
		return nil
	default:
		if next = t.take(t.policy.missed, now); !t.admitLocked(next, now) {
			return nil
		}
		t.countRun()
	}
	if t.policy.overlap == replaceOverlap {
		t.active.retries = nil
	}
	a := spareAttempts.Get().(*attempt)
	a.planned, a.due, a.number, a.policy, a.replica = next.planned, next.due, 1, t.policy, t.claimLocked(next, manual)
	return a
}

// admitLocked reports what a tick leaves out, and whether it gets a run.
func (t *task) admitLocked(next tick, now engine.Instant) bool {
	// With no worker free, a time that came during a run is seen only after it.
	if t.skipsOverlapLocked() && (t.active.count() > 0 || t.history.endedAfter(next.due, now)) {
		if next.run {
			next.missed++
		}
		t.noteLocked(Skipped, next.planned, next.missed, ErrOverlap, now)
		return false
	}
	if next.missed > 0 {
		t.noteLocked(Missed, next.planned, next.missed, nil, now)
	}
	if !next.run && !t.timing.repeats() {
		t.history.outcome = errMissed
	}
	return next.run
}

// End is part of engine.Driver. The listeners and the handler come after the
// change of state, so that nothing they do can leave it half made.
func (t *task) End(run *engine.Run, err error) {
	var last attempt // a copy, as the next try may begin at once on another worker
	var ended engine.Instant
	var broken error
	t.change(func(now engine.Instant) {
		if ended = now; t.broken != nil && !t.history.brokenReported {
			broken, t.history.brokenReported = t.broken, true
		}
		if a := t.active.end(run); a != nil {
			last = *a
			t.endLocked(a, err, now)
		}
	})
	if last.watchdog != nil {
		last.watchdog.Stop()
	}
	if last.started && err == nil {
		t.announce(&last, Finished, ended, nil)
	} else if last.started {
		defer t.announce(&last, Failed, ended, err)
	}
	if broken != nil {
		defer t.fail(run.Planned(), 1, broken)
	}
	if err != nil && (!last.replaced || !errors.Is(err, context.Canceled)) {
		t.fail(run.Planned(), max(last.number, 1), err)
	}
}

func (t *task) endLocked(a *attempt, err error, now engine.Instant) {
	var wait time.Duration
	var again bool
	if a.started {
		t.history.record(a, err, now.Steady)
		wait, again = a.policy.retry.Backoff(a.number, err)
		a.number++
	} else if a.refusal != nil {
		t.noteLocked(Skipped, a.planned, 1, a.refusal, now)
	}
	if again && !a.interrupted && !a.replaced {
		a.run, a.due = nil, now.Steady.Add(wait)
		t.active.retry(a)
		return
	}
	*a = attempt{}
	spareAttempts.Put(a)
}
