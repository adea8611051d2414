package xxl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/internal/event"
	"github.com/punctual/punctual/jobs/internal/wire"
)

var errDiscarded = errors.New("block strategy DISCARD_LATER: the job is still busy on this worker")

// runner queues attempts, starts them in their turn, and stops them.
type runner struct {
	base    context.Context
	journal *journal
	logs    logStore
	logger  *slog.Logger
	onError errorhandling.Handler
	tracer  event.Tracer
	drained chan struct{} // closed when the worker is draining and its last attempt has ended

	mu       sync.Mutex
	queues   map[queueKey][]*attempt // the attempts that have no result yet; the first of each queue is running
	busy     map[int32]int           // by job ID: how many attempts are queued or running
	draining bool
}

// A queueKey names the attempts that run one after another: those of one job. It has
// the job's name as well as its ID, because a center whose database was replaced may
// give the ID to another job.
type queueKey struct {
	jobID int32
	job   string
	own   wire.AttemptKey // set for a concurrent attempt, which so has a queue to itself
}

func newRunner(base context.Context, journal *journal, logs logStore, config Config) *runner {
	return &runner{
		base: base, journal: journal, logs: logs, logger: config.Logger, onError: config.ErrorHandler, tracer: config.Tracer,
		drained: make(chan struct{}), queues: map[queueKey][]*attempt{}, busy: map[int32]int{},
	}
}

func (r *runner) accept(request wire.RunRequest, handler Handler) error {
	a := &attempt{RunRequest: request, handler: handler, onError: r.onError, tracer: r.tracer}
	r.mu.Lock()
	defer r.mu.Unlock()
	blocked := len(r.queues[a.queueKey()]) > 0
	switch {
	case r.journal.knows(a.AttemptKey()):
		return nil // it was sent twice; a refusal would make the center send it to another worker too
	case r.draining:
		return wire.ErrStopping
	case blocked && a.Block == wire.BlockDiscard:
		return errDiscarded
	}
	if isNew, err := r.journal.accept(a.AttemptKey()); !isNew {
		return err
	}
	if blocked && a.Block == wire.BlockCover {
		r.stopQueueLocked(a.queueKey(), ErrReplaced, everyAttempt)
	}
	r.busy[a.JobID]++
	r.queues[a.queueKey()] = append(r.queues[a.queueKey()], a)
	if !blocked {
		r.startLocked(a)
	}
	return nil
}

func (r *runner) startLocked(a *attempt) {
	var ctx context.Context
	ctx, a.cancel = context.WithCancelCause(r.base)
	go a.execute(ctx, r.logs.writer(a.AttemptKey()), r.logger, r.finish)
}

// finish records the result of a running attempt, and starts the next in its queue.
func (r *runner) finish(a *attempt, result wire.Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reportLocked(a, result)
	if queue := r.queues[a.queueKey()]; len(queue) > 1 {
		queue[0] = nil
		r.queues[a.queueKey()] = queue[1:]
		r.startLocked(queue[1])
		return
	}
	delete(r.queues, a.queueKey())
	if r.draining && len(r.queues) == 0 {
		close(r.drained)
	}
}

func (r *runner) reportLocked(a *attempt, result wire.Result) {
	r.journal.finish(result)
	r.busy[a.JobID]--
	if r.busy[a.JobID] == 0 {
		delete(r.busy, a.JobID)
	}
}

// stopQueueLocked stops the attempts of a queue that match. A running one has its
// context canceled, and stays until its handler returns. A waiting one ends at once.
func (r *runner) stopQueueLocked(key queueKey, cause error, matches func(*attempt) bool) {
	r.queues[key] = slices.DeleteFunc(r.queues[key], func(a *attempt) bool {
		switch {
		case !matches(a):
			return false
		case a.cancel != nil:
			a.cancel(cause)
			return false
		}
		r.reportLocked(a, a.unstarted(cause))
		return true
	})
}

func everyAttempt(*attempt) bool { return true }

func (r *runner) kill(request wire.JobRequest) error {
	meant := func(a *attempt) bool {
		return cmp.Or(request.AttemptID, a.AttemptID) == a.AttemptID && cmp.Or(request.Time, a.Time) == a.Time
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for key := range r.queues {
		if key.jobID == request.JobID {
			r.stopQueueLocked(key, ErrKilled, meant)
		}
	}
	return nil
}

func (r *runner) checkIdle(request wire.JobRequest) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.busy[request.JobID] > 0 {
		return errors.New("the job is running or waiting on this worker")
	}
	return nil
}

func (r *runner) pulse() wire.Pulse {
	const mostStuck = 500 // which keeps the reply small
	r.mu.Lock()
	defer r.mu.Unlock()
	pulse := wire.Pulse{IsGo: true, Batches: true, Stopping: r.draining}
	for _, queue := range r.queues {
		if queue[0].stuck.Load() && len(pulse.Stuck) < mostStuck {
			pulse.Stuck = append(pulse.Stuck, queue[0].AttemptKey())
		}
	}
	return pulse
}

func (r *runner) readLog(request wire.LogRequest) (wire.LogPage, error) {
	run := wire.AttemptKey{AttemptID: request.AttemptID, Time: cmp.Or(request.Time, request.OldTime)}
	// This is asked before the log is read. If the attempt has ended by now, no line can
	// follow the page that is marked as the end.
	finished := !r.journal.unfinished(run)
	page, err := r.logs.read(run, max(request.From, 1))
	if err != nil {
		r.logger.Error("cannot read a run's log", "attemptID", run.AttemptID, "error", err)
		return page, errors.New("the worker cannot read this log")
	}
	page.End = page.End && finished
	return page, nil
}

// drain refuses new attempts, and waits for the accepted ones. After timeout it
// cancels those that are left, and gives them stuckAfter to return.
func (r *runner) drain(timeout time.Duration) error {
	r.mu.Lock()
	r.draining = true
	if len(r.queues) == 0 {
		close(r.drained)
	}
	r.mu.Unlock()
	if r.drainsWithin(timeout) {
		return nil
	}

	r.mu.Lock()
	unfinished := 0
	for key, queue := range r.queues {
		unfinished += len(queue)
		r.stopQueueLocked(key, ErrStopped, everyAttempt)
	}
	r.mu.Unlock()
	err := fmt.Errorf("xxl: canceled %d runs that were unfinished after %v", unfinished, timeout)
	if !r.drainsWithin(stuckAfter) {
		return fmt.Errorf("%w, and not all have returned", err)
	}
	return err
}

func (r *runner) drainsWithin(d time.Duration) bool {
	select {
	case <-r.drained:
		return true
	case <-time.After(d):
		return false
	}
}
