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
	drained chan struct{} // closed when draining has left no attempt

	mu       sync.Mutex
	lanes    map[lane][]*attempt // all that have no result yet; the first of each is running
	busy     map[int32]int       // how many attempts each job has
	draining bool
}

// A lane is a job whose attempts run one after another. The name tells apart
// equal IDs from a center whose database was replaced.
type lane struct {
	jobID int32
	job   string
	own   wire.RunKey // of a concurrent attempt, which has a lane to itself
}

func newRunner(base context.Context, journal *journal, logs logStore, config Config) *runner {
	return &runner{
		base: base, journal: journal, logs: logs, logger: config.Logger, onError: config.ErrorHandler, drained: make(chan struct{}),
		lanes: map[lane][]*attempt{}, busy: map[int32]int{},
	}
}

func (r *runner) accept(request wire.RunRequest, handler Handler) error {
	a := &attempt{RunRequest: request, handler: handler, onError: r.onError}
	r.mu.Lock()
	defer r.mu.Unlock()
	blocked := len(r.lanes[a.lane()]) > 0
	switch {
	case r.journal.knows(a.RunKey()):
		return nil // a refusal would send the run to another worker
	case r.draining:
		return wire.ErrStopping
	case blocked && a.Block == wire.BlockDiscard:
		return errDiscarded
	}
	if isNew, err := r.journal.accept(a.RunKey()); !isNew {
		return err
	}
	if blocked && a.Block == wire.BlockCover {
		r.stopLaneLocked(a.lane(), ErrReplaced, everyAttempt)
	}
	r.busy[a.JobID]++
	r.lanes[a.lane()] = append(r.lanes[a.lane()], a)
	if !blocked {
		r.startLocked(a)
	}
	return nil
}

func (r *runner) startLocked(a *attempt) {
	var ctx context.Context
	ctx, a.cancel = context.WithCancelCause(r.base)
	go a.execute(ctx, r.logs.writer(a.RunKey()), r.logger, r.finish)
}

// finish records the result of a running attempt, and lets its lane move on.
func (r *runner) finish(a *attempt, result wire.Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reportLocked(a, result)
	if queue := r.lanes[a.lane()]; len(queue) > 1 {
		queue[0] = nil
		r.lanes[a.lane()] = queue[1:]
		r.startLocked(queue[1])
		return
	}
	delete(r.lanes, a.lane())
	if r.draining && len(r.lanes) == 0 {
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

// stopLaneLocked cancels the running attempt and ends the waiting ones, of those
// that match.
func (r *runner) stopLaneLocked(l lane, cause error, matches func(*attempt) bool) {
	r.lanes[l] = slices.DeleteFunc(r.lanes[l], func(a *attempt) bool {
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
		return cmp.Or(request.RunID, a.RunID) == a.RunID && cmp.Or(request.Time, a.Time) == a.Time
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for l := range r.lanes {
		if l.jobID == request.JobID {
			r.stopLaneLocked(l, ErrKilled, meant)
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
	pulse := wire.Pulse{Exact: true, Batches: true, Stopping: r.draining}
	for _, queue := range r.lanes {
		if queue[0].stuck.Load() && len(pulse.Stuck) < mostStuck {
			pulse.Stuck = append(pulse.Stuck, queue[0].RunKey())
		}
	}
	return pulse
}

func (r *runner) readLog(request wire.LogRequest) (wire.LogPage, error) {
	run := wire.RunKey{RunID: request.RunID, Time: cmp.Or(request.Time, request.OldTime)}
	// Asked first, so that no line can follow a page that is marked as the end.
	finished := !r.journal.unfinished(run)
	page, err := r.logs.read(run, max(request.From, 1))
	if err != nil {
		r.logger.Error("cannot read a run's log", "run", run.RunID, "error", err)
		return page, errors.New("the worker cannot read this log")
	}
	page.End = page.End && finished
	return page, nil
}

// drain refuses new attempts, and waits for the accepted ones. After timeout it
// stops them, and waits only until those that are left count as stuck.
func (r *runner) drain(timeout time.Duration) error {
	r.mu.Lock()
	r.draining = true
	if len(r.lanes) == 0 {
		close(r.drained)
	}
	r.mu.Unlock()
	if r.drainsWithin(timeout) {
		return nil
	}

	r.mu.Lock()
	unfinished := 0
	for l, queue := range r.lanes {
		unfinished += len(queue)
		r.stopLaneLocked(l, ErrStopped, everyAttempt)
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
