package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/internal/deadline"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// An attempt is a claimed run in the hands of this node.
type attempt struct {
	node       *node
	run        *storage.Run // as claimed
	definition *definition
	message    atomic.Pointer[string]
	handedOff  atomic.Bool

	// Guarded by the node's mutex.
	cause  error // why it is to stop
	cancel context.CancelCauseFunc
	done   bool

	// Set before it is among the finished.
	started time.Time
	outcome outcome
}

type attemptKey struct{}

func attemptOf(ctx context.Context) *attempt {
	a, _ := ctx.Value(attemptKey{}).(*attempt)
	return a
}

// SetMessage sets the message that is recorded if the handler that was given ctx
// succeeds. A failure's message is its error.
func SetMessage(ctx context.Context, message string) {
	if a := attemptOf(ctx); a != nil {
		a.message.Store(new(clip(message, MaxMessage)))
	}
}

func (a *attempt) id() int64 { return attemptID(a.run.ID, a.run.LastID) }

// maxSkewWait is how far behind the database's clock this node's may be for a
// handler to wait until both have reached its planned time.
const maxSkewWait = 2 * time.Second

func (n *node) launch(runs []*openRun) {
	attempts := mapped(runs, func(r *openRun) *attempt { return &attempt{node: n, run: r.Run, definition: r.entry.definition} })
	n.mu.Lock()
	for _, a := range attempts {
		n.held[a.id()] = a
	}
	n.mu.Unlock()
	n.handlers.Add(len(attempts))
	now := n.s.clock.Now()
	for _, a := range attempts {
		at := a.run.Planned
		if at.Sub(now) > maxSkewWait {
			at = now
		}
		// The executor has no capacity, and stops only after the handlers.
		_, _ = n.workers.ScheduleAt(at, a.execute)
	}
}

func (a *attempt) execute(ctx context.Context) error {
	n, s := a.node, a.node.s
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, attemptKey{}, a))
	defer cancel(nil)
	if cause := a.begin(cancel); cause != nil {
		a.outcome = outcome{state: Interrupted, message: cause.Error(), unstarted: true}
		n.finish(a)
		return nil
	}
	local, timeout := a.run.App == "", time.Duration(a.definition.job.Timeout)
	if local && timeout > 0 {
		var release context.CancelFunc
		ctx, release = deadline.After(ctx, s.clock, timeout)
		defer release()
	}
	a.started = latest(n.storeTime(), a.run.AttemptAt)
	event := facade.Event{Run: eventRun(a.run), Kind: facade.Started, Time: a.started, Lateness: a.started.Sub(a.run.DueAt), Count: 1}
	errorhandling.Try(ctx, func(ctx context.Context) error {
		if local {
			s.emit(event)
		}
		return a.call(ctx)
	}, func(err error) {
		defer n.finish(a)
		a.outcome = outcome{state: Failed, ended: latest(n.storeTime(), a.started)} // should the error's own methods panic
		a.judge(ctx, err)
		if local {
			s.emitEnd(event, a.outcome.ended, err)
			if a.outcome.state == Failed {
				s.report(a.run.ID, event.Run, err)
			}
		}
	})
	return nil
}

// begin returns why the handler must not be called, if it must not.
func (a *attempt) begin(cancel context.CancelCauseFunc) error {
	if id, valid := a.node.lease.current(); !valid || id != a.run.Owner {
		return ErrLeaseLost
	}
	a.node.mu.Lock()
	defer a.node.mu.Unlock()
	a.cancel = cancel
	return a.cause
}

func (a *attempt) call(ctx context.Context) error {
	s, run, queue := a.node.s, publicRun(a.run), a.run.Handler
	if run.Planned = run.Planned.In(a.definition.zone()); run.App != "" {
		queue = remoteQueue
	}
	handler := s.handler(queue)
	if s.around == nil {
		return handler(ctx, run)
	}
	return s.around(ctx, eventRun(a.run), errorhandling.Wrap(func(ctx context.Context) error {
		return handler(context.WithValue(ctx, attemptKey{}, a), run)
	}))
}

// judge turns what the handler returned into the attempt's outcome.
func (a *attempt) judge(ctx context.Context, err error) {
	o := &a.outcome
	if err == nil {
		if o.state = Succeeded; a.message.Load() != nil {
			o.message = *a.message.Load()
		}
		return
	}
	if d, ok := errors.AsType[postponement](err); ok && a.run.App != "" && !a.handedOff.Load() {
		o.postpone = time.Duration(d)
		return
	}
	message := fmt.Sprint(err)
	if p, ok := errors.AsType[*errorhandling.PanicError](err); ok {
		message += "\n\n" + string(p.Stack)
	}
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, ErrCanceled):
		o.state = Canceled
	case errors.Is(cause, ErrLeaseLost), errors.Is(cause, executor.ErrShutdown):
		o.state, message = Interrupted, fmt.Sprintf("interrupted on node %s: %v", a.run.Node, cause)
		o.unstarted = a.run.App != ""
	case errors.Is(cause, context.DeadlineExceeded):
		message = fmt.Sprintf("timed out after %v: %s", a.definition.job.Timeout, message)
	}
	o.err, o.message, o.permanent = err, clip(message, MaxMessage), errorhandling.IsPermanent(err)
}

// interrupt cancels the matching attempts that are under way, and returns the
// names of their jobs.
func (n *node) interrupt(cause error, matches func(*attempt) bool) (names []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, a := range n.held {
		if !a.done && matches(a) {
			a.stopLocked(cause)
			names = append(names, a.run.Job)
		}
	}
	return names
}

// cancelAttempts spares those that are handed off: stopping them is up to the
// remote handler's owner, who finds them with HandedOff.
func (n *node) cancelAttempts(ids []int64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, id := range ids {
		if a := n.held[id]; a != nil && !a.handedOff.Load() {
			a.stopLocked(ErrCanceled)
		}
	}
}

func (a *attempt) stopLocked(cause error) {
	if a.cause == nil {
		if a.cause = cause; a.cancel != nil {
			a.cancel(cause)
		}
	}
}

func (n *node) finish(a *attempt) {
	defer n.handlers.Done()
	if a.handedOff.Load() && a.outcome.state == Succeeded {
		n.forget(a)
		return
	}
	n.mu.Lock()
	a.done, n.finished = true, append(n.finished, a)
	first := len(n.finished) == 1
	n.mu.Unlock()
	if first {
		n.results.now()
	}
}

func (n *node) forget(attempts ...*attempt) {
	n.mu.Lock()
	for _, a := range attempts {
		if n.held[a.id()] == a { // a postponed one may have been claimed again
			delete(n.held, a.id())
		}
	}
	starved := n.starved
	n.starved = false
	n.mu.Unlock()
	if starved {
		n.claims.now()
	}
}

// storeResults stores the outcomes that wait, or keeps them for another try.
func (n *node) storeResults() error {
	n.storing.Lock()
	defer n.storing.Unlock()
	for {
		n.mu.Lock()
		batch := slices.Clone(n.finished[:min(len(n.finished), batchSize)])
		n.mu.Unlock()
		if len(batch) == 0 {
			return nil
		}
		err := n.s.commit(mapped(batch, func(a *attempt) step { return step{runID: a.run.ID, apply: a.settle} }))
		if n.note("store outcomes", err); err != nil {
			return err
		}
		n.mu.Lock()
		n.finished = slices.Delete(n.finished, 0, len(batch))
		n.mu.Unlock()
		n.forget(batch...)
	}
}

// runIn is the fence: it is nil once the attempt has been settled by anyone.
func (a *attempt) runIn(l *ledger) *openRun {
	if r := l.openRun(a.run.ID); r != nil && r.is(Running) && r.Attempt == a.run.Attempt {
		return r
	}
	return nil
}

func (a *attempt) settle(l *ledger) {
	r, o := a.runIn(l), a.outcome
	if o.ended.After(l.now) {
		o.ended = l.now
	}
	switch {
	case r == nil:
	case o.postpone > 0:
		// The next claim has the same number, and this may be stored a second time.
		if r.Owner != "" && r.AttemptAt.Equal(a.run.AttemptAt) {
			l.postpone(r, o.postpone)
		}
	case r.Owner != "":
		if r.AttemptAt = latest(r.AttemptAt, earliest(a.started, l.now)); r.Attempt == 1 {
			r.Started = r.AttemptAt
		}
		l.settle(r, o)
	case !a.handedOff.Load():
		// The hand-off was stored though it reported an error, so nothing was sent.
		l.settleOpen(r, outcome{state: Interrupted, message: "never sent: the store did not confirm the hand-off", unstarted: true})
	case o.state == Interrupted:
		o.state = Failed // a worker may have it
		l.settleOpen(r, o)
	case o.state != Succeeded:
		l.settleOpen(r, o)
	}
}

// settleOpen ends all that is open of an attempt that was handed off.
func (l *ledger) settleOpen(r *openRun, o outcome) {
	if r.Shards == 0 {
		l.settle(r, o)
	}
	for i := r.firstPart(Running); i >= 0; i = r.firstPart(Running) {
		l.settleShard(r, i, o)
	}
}
