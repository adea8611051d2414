package node

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/internal/deadline"
	"github.com/punctual/punctual/internal/guard"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/postpone"
	"github.com/punctual/punctual/jobs/internal/settle"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
	"github.com/punctual/punctual/jobs/model"
)

// An Attempt is a claimed run in the hands of this node.
type Attempt struct {
	node       *node
	Run        *storage.Run // as claimed
	Definition *ledger.Definition
	cohort     cohort
	message    atomic.Pointer[string]
	HandedOff  atomic.Bool
	mayCommit  atomic.Bool // its handler has called SucceedIn

	// Guarded by the node's mutex.
	cause    error // why it is to stop
	cancel   context.CancelCauseFunc
	done     bool
	running  *list.Element    // its place in node.running, or nil
	watchdog *executor.Future // reports it as stuck, at stuckAt
	stuckAt  time.Time

	// Set before it is among the finished.
	started time.Time
	outcome settle.Outcome
}

type attemptKey struct{}

func attemptOf(ctx context.Context) *Attempt {
	a, _ := ctx.Value(attemptKey{}).(*Attempt)
	return a
}

func (a *Attempt) id() int64 { return a.Run.AttemptID() }

// maxSkewWait is how far behind the database's clock this node's may be for a
// handler to wait until both have reached its planned time.
const maxSkewWait = 2 * time.Second

func (n *node) launch(runs []*ledger.Run) {
	attempts := each.Map(runs, func(r *ledger.Run) *Attempt { return &Attempt{node: n, Run: r.Run, Definition: r.LockedJob.Definition} })
	n.mu.Lock()
	for _, a := range attempts {
		n.held[a.id()] = a
		a.cohort = cohortOf(a.Run, runs[0].Run)
		a.HandedOff.Store(a.Placed())
		delete(n.unconfirmed, a.id())
		n.noteRunningLocked(a)
	}
	n.mu.Unlock()
	n.host.rateWaits.add(runs)
	n.handlers.Add(len(attempts))
	now := n.host.Clock.Now()
	for _, a := range attempts {
		at := a.Run.Planned
		if at.Sub(now) > maxSkewWait {
			at = now
		}
		// The executor has no capacity, and stops only after the handlers.
		_, _ = n.workers.ScheduleAt(at, a.execute)
	}
}

func (a *Attempt) execute(ctx context.Context) error {
	n, h := a.node, a.node.host
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, attemptKey{}, a))
	defer cancel(nil)
	if cause := a.begin(cancel); cause != nil {
		a.outcome = settle.Outcome{State: model.Interrupted, Message: cause.Error(), Unstarted: true}
		n.finish(a)
		return nil
	}
	local, timeout := a.Run.App == "", time.Duration(a.Definition.Spec.Timeout)
	if local && timeout > 0 {
		var release context.CancelFunc
		ctx, release = deadline.After(ctx, h.Clock, timeout)
		defer release()
	}
	a.started = when.Latest(n.storeTime(), a.Run.AttemptAt)
	n.noteStart(a)
	started := ledger.StartEvent(a.Run, a.started)
	guard.Try(ctx, func(ctx context.Context) error {
		if local && !a.isSystem() {
			h.Emit(started)
		}
		return a.call(ctx)
	}, func(err error) {
		defer n.finish(a)
		a.outcome = settle.Outcome{State: model.Failed, Ended: when.Latest(n.storeTime(), a.started)} // should the error's own methods panic
		if err != nil && a.hasCommitted() {
			err = nil
		}
		a.judge(ctx, err)
		if local && !a.isSystem() {
			postponed := a.outcome.Postpone > 0
			h.Emit(ledger.EndEvent(started, a.outcome.Ended, err, postponed))
			if a.outcome.State == model.Failed && !postponed {
				h.Report(started.Run, err)
			}
		}
	})
	return nil
}

// begin makes the attempt ready to be canceled. It returns an error if the handler must not
// be called, because the lease is lost or the attempt has been stopped already.
func (a *Attempt) begin(cancel context.CancelCauseFunc) error {
	if a.Placed() {
		return nil // the store has it as handed off, so it must be sent even if the lease is lost
	}
	if id, valid := a.node.lease.current(); !valid || id != a.Run.Owner {
		return check.ErrLeaseLost
	}
	a.node.mu.Lock()
	defer a.node.mu.Unlock()
	a.cancel = cancel
	if timeout := time.Duration(a.Definition.Spec.Timeout); timeout > 0 && a.Run.App == "" {
		a.watchLocked(timeout)
	}
	return a.cause
}

func (a *Attempt) call(ctx context.Context) error {
	h, queue := a.node.host, a.Run.Handler
	if a.Run.App != "" {
		queue = ledger.RemoteQueue
	}
	handler := h.handler(queue)
	if !h.Wraps() || a.isSystem() {
		return handler(ctx, a)
	}
	return h.Call(ctx, ledger.EventRun(a.Run), func(ctx context.Context) error {
		return handler(context.WithValue(ctx, attemptKey{}, a), a)
	})
}

func (a *Attempt) isSystem() bool { return storage.IsSystem(a.Run.Job) }

// judge turns what the handler returned into the attempt's outcome.
func (a *Attempt) judge(ctx context.Context, err error) {
	o := &a.outcome
	if err == nil {
		o.State = model.Succeeded
		if a.message.Load() != nil {
			o.Message = *a.message.Load()
		}
		return
	}
	if d, ok := postpone.Wait(err); ok && !a.HandedOff.Load() {
		o.Postpone = d
		return
	}
	message := fmt.Sprint(err)
	if p, ok := errors.AsType[*errorhandling.PanicError](err); ok {
		message += "\n\n" + string(p.Stack)
	}
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, check.ErrCanceled):
		o.State = model.Canceled
	case errors.Is(cause, check.ErrLeaseLost), errors.Is(cause, executor.ErrShutdown):
		o.State, message = model.Interrupted, fmt.Sprintf("interrupted on node %s: %v", a.Run.Node, cause)
		o.Unstarted = a.Run.App != ""
	case errors.Is(cause, context.DeadlineExceeded):
		message = fmt.Sprintf("timed out after %v: %s", a.Definition.Spec.Timeout, message)
	}
	o.Err, o.Message, o.Permanent = err, check.Clip(message, check.MaxMessage), errorhandling.IsPermanent(err)
}

// interrupt cancels the matching attempts that are under way, and returns the
// names of their jobs.
func (n *node) interrupt(cause error, matches func(*Attempt) bool) (names []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, a := range n.held {
		if !a.done && matches(a) {
			a.stopLocked(cause)
			names = append(names, a.Run.Job)
		}
	}
	return names
}

// cancelAttempts cancels the contexts of the attempts with the given IDs. It leaves alone
// those that are handed off: the center finds them with remote.Gateway.HandedOff, and asks
// their workers to stop.
func (n *node) cancelAttempts(ids []int64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, id := range ids {
		if a := n.held[id]; a != nil && !a.done && !a.HandedOff.Load() {
			a.stopLocked(check.ErrCanceled)
		}
	}
}

func (a *Attempt) stopLocked(cause error) {
	if a.cause == nil {
		a.cause = cause
		if a.cancel != nil {
			a.cancel(cause)
			a.watchLocked(0)
		}
	}
}

// SetMessage sets what a success of the attempt in ctx records.
func SetMessage(ctx context.Context, message string) {
	if a := attemptOf(ctx); a != nil {
		a.message.Store(new(check.Clip(message, check.MaxMessage)))
	}
}

// ForHandler is the run as its handler sees it.
func (a *Attempt) ForHandler() model.Run {
	run := a.Run.Public()
	run.Planned = run.Planned.In(a.Definition.ZoneOf(a.Run))
	return run
}
