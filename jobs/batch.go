package jobs

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
)

const (
	batchSize = 1000
	// writeTimeout ends a transaction of the scheduler's own on a dead connection.
	writeTimeout = 20 * time.Second
)

// A step is a change to one run or one job that can share a transaction with
// others. apply may be called more than once, and finds them in the ledger
// unless the run has ended or the job is gone.
type step struct {
	runID, jobID int64
	apply        func(*ledger)
}

// openRun is nil unless the run is open.
func (l *ledger) openRun(id int64) *openRun {
	if r := l.runs[id]; r != nil && State(r.State).Open() {
		return r
	}
	return nil
}

var errMoreLocks = errors.New("more jobs must be locked")

// commit applies steps in one transaction.
func (s *Scheduler) commit(steps []step) error {
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	var runs, jobs []int64
	for _, step := range steps {
		if step.runID != 0 {
			runs = append(runs, step.runID)
		} else if step.jobID != 0 {
			jobs = append(jobs, step.jobID)
		}
	}
	for {
		_, err := s.update(ctx, func(l *ledger) error {
			if l.lock(append(l.tx.JobsOfOpenRuns(runs), jobs...)); len(runs) > 0 {
				l.load(storage.OpenFilter{IDs: runs})
			}
			l.readClock()
			for _, step := range steps {
				step.apply(l)
			}
			// Locking children only now could deadlock, so start again with them.
			if unlocked := l.startChildren(); len(unlocked) > 0 {
				jobs = append(jobs, unlocked...)
				return errMoreLocks
			}
			return nil
		})
		if !errors.Is(err, errMoreLocks) {
			return err
		}
	}
}

// A batcher lets the callers who arrive during one transaction share the next.
type batcher struct {
	mu      sync.Mutex
	waiting []*request
	busy    bool
}

type request struct {
	ctx   context.Context
	steps []step
	done  chan error
}

// submit commits steps along with those of other callers. After an error they
// may yet be applied, so the caller must not read what they write.
func (s *Scheduler) submit(ctx context.Context, steps ...step) error {
	r := &request{ctx, steps, make(chan error, 1)}
	b := &s.batcher
	b.mu.Lock()
	if b.waiting = append(b.waiting, r); !b.busy {
		b.busy = true
		go b.serve(s.commit)
	}
	b.mu.Unlock()
	select {
	case err := <-r.done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (b *batcher) serve(commit func([]step) error) {
	for {
		requests, steps := b.take()
		if len(requests) == 0 {
			return
		}
		err := commit(steps)
		for _, r := range requests {
			r.done <- err
		}
	}
}

func (b *batcher) take() (requests []*request, steps []step) {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken := 0
	for ; taken < len(b.waiting) && len(steps) < batchSize; taken++ {
		if r := b.waiting[taken]; r.ctx.Err() == nil {
			requests, steps = append(requests, r), append(steps, r.steps...)
		}
	}
	b.waiting, b.busy = slices.Delete(b.waiting, 0, taken), len(requests) > 0
	return requests, steps
}
