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
	"github.com/punctual/punctual/internal/event"
	"github.com/punctual/punctual/internal/guard"
	"github.com/punctual/punctual/jobs/internal/postpone"
	"github.com/punctual/punctual/jobs/internal/wire"
)

const (
	stuckAfter = 5 * time.Second // how long a handler may run on after its context has ended, before it counts as stuck
	maxMessage = 15_000          // bytes; an xxl-job center keeps no more
)

// An attempt is one call of a handler that the worker has accepted: it is queued or
// running.
type attempt struct {
	wire.RunRequest
	handler Handler
	onError errorhandling.Handler   // if nil, failures go to the worker's logger
	tracer  event.Tracer            // nil if tracing is off
	cancel  context.CancelCauseFunc // nil until it starts; guarded by the runner's mutex
	stuck   atomic.Bool
}

func (a *attempt) queueKey() queueKey {
	key := queueKey{jobID: a.JobID, job: a.Job}
	if a.Concurrent {
		key.own = a.AttemptKey()
	}
	return key
}

func (a *attempt) name() string { return cmp.Or(a.Job, a.Handler) }

// runID is the number by which the center knows the run. An xxl-job center sends only the attempt's.
func (a *attempt) runID() int64 { return cmp.Or(a.RunID, a.AttemptID) }

// execute calls the handler. When that has returned, panicked or exited its goroutine,
// execute calls finish with the result.
func (a *attempt) execute(ctx context.Context, log *logWriter, logger *slog.Logger, finish func(*attempt, wire.Result)) {
	defer a.cancel(nil)
	if a.TimeoutSeconds > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(a.TimeoutSeconds)*time.Second, ErrTimeout)
		defer cancel()
	}
	run := a.describe(log)
	ctx, endSpan := a.startSpan(ctx, run, logger)
	returned := make(chan struct{})
	stopWatching := context.AfterFunc(ctx, func() { a.watch(returned, context.Cause(ctx), run.Log, logger) })
	guard.Try(ctx, func(ctx context.Context) error { return a.handler(ctx, run) }, func(err error) {
		stopWatching()
		close(returned)
		result := wire.Result{AttemptKey: a.AttemptKey(), Code: wire.CodeSuccess}
		err = outcome(err, context.Cause(ctx))
		endSpan(err)
		if err != nil {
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
		ID: a.AttemptID, RunID: a.runID(), Parent: a.Parent, Key: a.Key, Tenant: a.Tenant,
		JobID: int(a.JobID), Job: a.Job, Planned: time.UnixMilli(cmp.Or(a.Planned, a.Time)), Attempt: a.Attempt,
		Params: a.Params, Shard: int(a.Shard), Shards: max(int(a.Shards), 1), TraceParent: a.TraceParent,
		Log:     slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		lines:   log,
		message: new(atomic.Pointer[string]),
	}
}

// watch starts when the handler's context has ended. It marks the attempt as stuck if
// the handler has not returned within stuckAfter.
func (a *attempt) watch(returned <-chan struct{}, cause error, loggers ...*slog.Logger) {
	select {
	case <-returned:
	case <-time.After(stuckAfter):
		a.stuck.Store(true)
		for _, logger := range loggers {
			logger.Error("a run is stuck: its handler ignores its context", "job", a.name(), "run", a.runID(), "cause", cause)
		}
	}
}

var errMayHaveFinished = errors.New("the worker stopped, but the handler returned no error and may have finished")

// outcome returns the error to report for a handler that has returned. If its context
// had ended, that is the cause, whatever the handler returned.
func outcome(returned, cause error) error {
	if returned == nil && errors.Is(cause, ErrStopped) {
		return errMayHaveFinished // with ErrStopped, the center would repeat work that may be done
	}
	return cmp.Or(cause, returned)
}

func (a *attempt) failure(err error) wire.Result {
	result := wire.Result{AttemptKey: a.AttemptKey(), Code: wire.CodeFailure, Reason: wire.ReasonFailed, Message: cut(err.Error())}
	switch wait, postponed := postpone.Wait(err); {
	case postponed:
		result.Reason, result.PostponeMillis = wire.ReasonPostponed, wait.Milliseconds()
	case errors.Is(err, ErrTimeout):
		result.Code = wire.CodeTimeout
	case errors.Is(err, ErrReplaced):
		result.Reason = wire.ReasonCovered
	case errors.Is(err, ErrStopped):
		result.Reason = wire.ReasonStopped
	case errors.Is(err, errMayHaveFinished):
		result.Reason = wire.ReasonMayHaveFinished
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
	// A panic's stack goes only to the program's own log. The run's log, which the
	// console shows, gets just the error's text.
	event.Report(a.onError, logger.With("run", a.runID()), errorhandling.Failure{
		Task: a.name(), Planned: run.Planned, Attempt: max(a.Attempt, 1), Err: err,
	})
	if errors.Is(err, ErrKilled) || errors.Is(err, ErrReplaced) {
		run.Log.Warn("run canceled", "cause", err.Error())
	} else {
		run.Log.Error("run failed", "error", err.Error())
	}
}

func cut(message string) string {
	if len(message) <= maxMessage {
		return message
	}
	return strings.Clone(strings.ToValidUTF8(message[:maxMessage], ""))
}
