package xxltest

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/wire"
)

// A jobThread runs the attempts of one job ID. The executor's mutex guards it.
type jobThread struct {
	jobID      int32
	handler    string
	queue      []wire.RunRequest
	interrupt  context.CancelFunc
	stopReason string
	ended      chan struct{}
}

// acceptLocked returns why a run is refused, if it is.
func (e *Executor) acceptLocked(run wire.RunRequest) (refusal string) {
	thread := e.threads[run.JobID]
	switch {
	case e.config.Handlers[run.Handler] == nil:
		return fmt.Sprintf("job handler [%s] not found.", run.Handler)
	case thread == nil:
	case thread.handler != run.Handler:
		e.stopLocked(run.JobID, "change jobhandler or glue type, and terminate the old job thread.")
	case run.Block == wire.BlockDiscard:
		return "block strategy effect：Discard Later"
	case run.Block == wire.BlockCover:
		e.stopLocked(run.JobID, "block strategy effect：Cover Early")
	case slices.ContainsFunc(thread.queue, func(queued wire.RunRequest) bool { return queued.AttemptID == run.AttemptID }):
		return fmt.Sprintf("repeate trigger job, logId:%d", run.AttemptID) // spelled as Java has it
	default:
		thread.queue = append(thread.queue, run)
		return ""
	}
	ctx, interrupt := context.WithCancel(e.alive)
	thread = &jobThread{jobID: run.JobID, handler: run.Handler, interrupt: interrupt, ended: make(chan struct{})}
	e.threads[run.JobID] = thread
	go e.work(ctx, thread, run)
	return ""
}

// stopLocked forgets the job at once, so that it looks idle while its handler goes on.
func (e *Executor) stopLocked(jobID int32, reason string) {
	if thread := e.threads[jobID]; thread != nil {
		thread.stopReason = reason
		thread.interrupt()
		delete(e.threads, jobID)
	}
}

func (e *Executor) work(ctx context.Context, thread *jobThread, run wire.RunRequest) {
	defer close(thread.ended)
	defer thread.interrupt()
	for more := true; more && e.alive.Err() == nil; {
		code, message := e.execute(ctx, run)
		run, more = e.advance(thread, run, code, message)
	}
}

// advance reports a run that has ended, and returns the thread's next.
func (e *Executor) advance(thread *jobThread, ended wire.RunRequest, code int, message string) (next wire.RunRequest, more bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if thread.stopReason != "" {
		e.report(ended, wire.CodeFailure, thread.stopReason+" [job running, killed]")
		for _, queued := range thread.queue {
			e.report(queued, wire.CodeFailure, thread.stopReason+" [job not executed, in the job queue, killed.]")
		}
		return next, false
	}
	e.report(ended, code, message)
	if len(thread.queue) == 0 {
		delete(e.threads, thread.jobID)
		return next, false
	}
	next, thread.queue = thread.queue[0], thread.queue[1:]
	return next, true
}

// execute leaves a handler with a timeout behind when that passes, or on an interrupt.
func (e *Executor) execute(ctx context.Context, run wire.RunRequest) (code int, message string) {
	var abandoned <-chan struct{}
	if run.TimeoutSeconds > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(run.TimeoutSeconds)*time.Second)
		defer cancel()
		abandoned = ctx.Done()
	}
	returned := make(chan error, 1)
	go func() { returned <- e.config.Handlers[run.Handler](ctx, run) }()
	var err error
	select {
	case err = <-returned:
	case <-abandoned:
	}
	switch {
	case abandoned != nil && ctx.Err() != nil:
		return wire.CodeTimeout, "job execute timeout "
	case err != nil:
		return wire.CodeFailure, err.Error()
	}
	return wire.CodeSuccess, ""
}
