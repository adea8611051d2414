package xxl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/internal/guard"
	"github.com/punctual/punctual/jobs/internal/postpone"
	"github.com/punctual/punctual/jobs/internal/wire"
)

const (
	stuckAfter = 5 * time.Second // from the end of a handler's context
	maxMessage = 15_000          // bytes; an xxl-job center keeps no more
)

// An attempt is a run that the worker has accepted.
type attempt struct {
	wire.RunRequest
	handler Handler
	onError errorhandling.Handler   // nil means the logger
	cancel  context.CancelCauseFunc // nil until it starts; guarded by the runner's mutex
	stuck   atomic.Bool
}

func (a *attempt) lane() lane {
	l := lane{jobID: a.JobID, job: a.Job}
	if a.Concurrent {
		l.own = a.RunKey()
	}
	return l
}

func (a *attempt) name() string { return cmp.Or(a.Job, a.Handler) }

// execute calls the handler, and finish when that has returned.
func (a *attempt) execute(ctx context.Context, log *logWriter, logger *slog.Logger, finish func(*attempt, wire.Result)) {
	defer a.cancel(nil)
	if a.TimeoutSeconds > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(a.TimeoutSeconds)*time.Second, ErrTimeout)
		defer cancel()
	}
	run := a.describe(log)
	returned := make(chan struct{})
	stopWatching := context.AfterFunc(ctx, func() { a.watch(returned, context.Cause(ctx), run.Log, logger) })
	guard.Try(ctx, func(ctx context.Context) error { return a.handler(ctx, run) }, func(err error) {
		stopWatching()
		close(returned)
		result := wire.Result{RunKey: a.RunKey(), Code: wire.CodeSuccess}
		if err = outcome(err, context.Cause(ctx)); err != nil {
			result = a.failure(err)
			if result.Reason != wire.ReasonPostponed {
				a.logFailure(run, err, logger)
			}
		} else if message := run.message.Load(); message != nil {
			result.Message = cut(*message)
		}
		log.close()
		finish(a, result)
	})
}

func (a *attempt) describe(log *logWriter) Run {
	return Run{
		ID: a.RunID, RunID: cmp.Or(a.Run, a.RunID), Parent: a.Parent, Key: a.Key,
		JobID: int(a.JobID), Job: a.Job, Planned: time.UnixMilli(cmp.Or(a.Planned, a.Time)), Attempt: a.Attempt,
		Params: a.Params, Shard: int(a.Shard), Shards: max(int(a.Shards), 1),
		Log:     slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		lines:   log,
		message: new(atomic.Pointer[string]),
	}
}

// watch marks the attempt as stuck if its handler does not heed cause.
func (a *attempt) watch(returned <-chan struct{}, cause error, loggers ...*slog.Logger) {
	select {
	case <-returned:
	case <-time.After(stuckAfter):
		a.stuck.Store(true)
		for _, logger := range loggers {
			logger.Error("a run is stuck: its handler ignores its context", "job", a.name(), "run", a.RunID, "cause", cause)
		}
	}
}

var errMayHaveFinished = errors.New("the worker stopped, but the handler returned no error and may have finished")

// outcome combines what a handler returned with why its context ended, if it did.
func outcome(returned, cause error) error {
	if returned == nil && errors.Is(cause, ErrStopped) {
		return errMayHaveFinished // a stopped run would start again for free
	}
	return cmp.Or(cause, returned)
}

func (a *attempt) failure(err error) wire.Result {
	result := wire.Result{RunKey: a.RunKey(), Code: wire.CodeFailure, Reason: wire.ReasonFailed, Message: cut(err.Error())}
	switch wait, postponed := postpone.Wait(err); {
	case postponed:
		result.Reason, result.PostponeMillis = wire.ReasonPostponed, wait.Milliseconds()
	case errors.Is(err, ErrTimeout):
		result.Code = wire.CodeTimeout
	case errors.Is(err, ErrReplaced):
		result.Reason = wire.ReasonCovered
	case errors.Is(err, ErrStopped):
		result.Reason = wire.ReasonStopped
	case errorhandling.IsPermanent(err):
		result.Reason = wire.ReasonPermanent
	}
	return result
}

func (a *attempt) unstarted(cause error) wire.Result {
	result := a.failure(fmt.Errorf("%w before it started", cause))
	result.Unstarted = true
	return result
}

func (a *attempt) logFailure(run Run, err error, logger *slog.Logger) {
	// The stack goes only to the program's own log, never to the center.
	a.onError.Report(logger.With("run", a.RunID), errorhandling.Failure{
		Task: a.name(), Planned: run.Planned, Attempt: max(a.Attempt, 1), Err: err,
	})
	run.Log.Error("run failed", "error", err.Error())
}

func cut(message string) string {
	if len(message) <= maxMessage {
		return message
	}
	return strings.Clone(strings.ToValidUTF8(message[:maxMessage], ""))
}
