package xxl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/jobs/internal/wire"
)

const (
	abandonAfter = 5 * time.Second // from a context's end to giving up on its handler
	maxMessage   = 15_000          // bytes; an xxl-job center keeps no more
)

var errDiscarded = errors.New("block strategy DISCARD_LATER: the job is still busy on this worker")

// runner queues and runs attempts.
type runner struct {
	base    context.Context
	journal *journal
	logs    logStore
	logger  *slog.Logger

	mu       sync.Mutex
	lanes    map[int32]*lane // the busy jobs
	draining bool
	active   sync.WaitGroup // attempts with no result yet
}

// lane holds the attempts of a busy job.
type lane struct {
	running *attempt
	cancel  context.CancelCauseFunc // of the running one
	waiting []*attempt
}

type attempt struct {
	wire.RunRequest
	handler Handler
}

func (a *attempt) key() wire.RunKey { return wire.RunKey{RunID: a.RunID, Time: a.Time} }

func newRunner(base context.Context, journal *journal, logs logStore, logger *slog.Logger) *runner {
	return &runner{base: base, journal: journal, logs: logs, logger: logger, lanes: map[int32]*lane{}}
}

func (r *runner) accept(request wire.RunRequest, handler Handler) error {
	a := &attempt{request, handler}
	r.mu.Lock()
	defer r.mu.Unlock()
	l := r.lanes[a.JobID]
	switch {
	case r.journal.knows(a.key()):
		return nil // a refusal would send the run to another worker
	case r.draining:
		return wire.ErrStopping
	case l != nil && a.Block == wire.BlockDiscard:
		return errDiscarded
	}
	if isNew, err := r.journal.accept(a.key()); !isNew {
		return err
	}
	r.active.Add(1)
	if l == nil {
		r.lanes[a.JobID] = &lane{}
		r.startLocked(r.lanes[a.JobID], a)
		return nil
	}
	if a.Block == wire.BlockCover {
		r.stopLocked(l, 0, ErrReplaced)
	}
	l.waiting = append(l.waiting, a)
	return nil
}

func (r *runner) startLocked(l *lane, a *attempt) {
	ctx, cancel := context.WithCancelCause(r.base)
	l.running, l.cancel = a, cancel
	go func() {
		message, err := r.execute(ctx, a)
		cancel(nil)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.report(a, message, err)
		if len(l.waiting) == 0 {
			delete(r.lanes, a.JobID)
			return
		}
		next := l.waiting[0]
		l.waiting[0], l.waiting = nil, l.waiting[1:]
		r.startLocked(l, next)
	}()
}

// execute calls the handler and returns the run's outcome.
func (r *runner) execute(ctx context.Context, a *attempt) (message string, err error) {
	if a.TimeoutSeconds > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(a.TimeoutSeconds)*time.Second, ErrTimeout)
		defer cancel()
	}
	log := r.logs.writer(a.key())
	defer log.close()
	run := Run{
		ID: a.RunID, JobID: int(a.JobID), Job: a.Job, Planned: time.UnixMilli(cmp.Or(a.Planned, a.Time)), Attempt: a.Attempt,
		Params: a.Params, Shard: int(a.Shard), Shards: max(int(a.Shards), 1),
		Log:     slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		lines:   log,
		message: new(atomic.Pointer[string]),
	}
	if err := await(ctx, func(ctx context.Context) error { return a.handler(ctx, run) }); err != nil {
		// The stack goes only to the program's own log, never to the center.
		errorhandling.Log(r.logger.With("run", a.RunID))(errorhandling.Failure{
			Task: cmp.Or(a.Job, a.Handler), Planned: run.Planned, Attempt: max(a.Attempt, 1), Err: err,
		})
		run.Log.Error("run failed", "error", fmt.Sprint(err))
		return "", err
	}
	if set := run.message.Load(); set != nil {
		message = *set
	}
	return message, nil
}

// await runs task. Once ctx has ended, its cause is the outcome.
func await(ctx context.Context, task func(context.Context) error) error {
	var err error
	returned := make(chan struct{})
	go errorhandling.Try(ctx, task, func(outcome error) { err = outcome; close(returned) })
	select {
	case <-returned:
		if ctx.Err() == nil {
			return err
		}
	case <-ctx.Done():
		select {
		case <-returned:
		case <-time.After(abandonAfter):
			return fmt.Errorf("%w; the handler ignored its context and may still be running", context.Cause(ctx))
		}
	}
	return context.Cause(ctx)
}

func (r *runner) report(a *attempt, message string, err error) {
	code, reason := wire.CodeSuccess, ""
	if err != nil {
		code, message = wire.CodeFailure, fmt.Sprint(err) // which survives a nil pointer in an error
	}
	switch {
	case errors.Is(err, ErrTimeout):
		code = wire.CodeTimeout
	case errors.Is(err, ErrReplaced):
		reason = wire.ReasonCovered
	case errors.Is(err, ErrStopped):
		reason = wire.ReasonStopped
	}
	if len(message) > maxMessage {
		message = strings.Clone(strings.ToValidUTF8(message[:maxMessage], ""))
	}
	r.journal.finish(wire.Result{RunKey: a.key(), Code: code, Message: message, Reason: reason})
	r.active.Done()
}

// stopLocked ends the lane's attempt with the given id, or all of them for 0.
func (r *runner) stopLocked(l *lane, runID int64, cause error) {
	if runID == 0 || l.running.RunID == runID {
		l.cancel(cause)
	}
	var kept []*attempt
	for _, a := range l.waiting {
		if runID == 0 || a.RunID == runID {
			r.report(a, "", fmt.Errorf("%w before it started", cause))
		} else {
			kept = append(kept, a)
		}
	}
	l.waiting = kept
}

func (r *runner) kill(request wire.JobRequest) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if l := r.lanes[request.JobID]; l != nil {
		r.stopLocked(l, request.RunID, ErrKilled)
	}
	return nil
}

func (r *runner) checkIdle(request wire.JobRequest) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lanes[request.JobID] != nil {
		return errors.New("the job is running or waiting on this worker")
	}
	return nil
}

func (r *runner) readLog(request wire.LogRequest) (wire.LogPage, error) {
	// Asked first, so that no line can follow a page that is marked as the end.
	finished := !r.journal.unfinished(request.RunID)
	run := wire.RunKey{RunID: request.RunID, Time: cmp.Or(request.Time, request.OldTime)}
	page, err := r.logs.read(run, max(request.From, 1))
	if err != nil {
		r.logger.Error("cannot read a run's log", "run", run.RunID, "error", err)
		return page, errors.New("the worker cannot read this log")
	}
	page.End = page.End && finished
	return page, nil
}

// drain refuses new attempts and returns when every accepted one has a result.
func (r *runner) drain(timeout time.Duration) error {
	r.mu.Lock()
	r.draining = true
	r.mu.Unlock()

	unfinished := 0
	timer := time.AfterFunc(timeout, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, l := range r.lanes {
			unfinished += 1 + len(l.waiting)
			r.stopLocked(l, 0, ErrStopped)
		}
	})
	r.active.Wait()
	timer.Stop()

	r.mu.Lock()
	defer r.mu.Unlock()
	if unfinished > 0 {
		return fmt.Errorf("xxl: canceled %d runs that were unfinished after %v", unfinished, timeout)
	}
	return nil
}
