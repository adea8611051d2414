package ledger

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
)

const (
	BatchSize = 1000
	// WriteTimeout ends a transaction of the scheduler's own on a dead connection.
	WriteTimeout = 20 * time.Second
)

// A Step is a change to one run or one job that can share a transaction with
// others. Apply may be called more than once, and finds them in the ledger
// unless the run has ended or the job is gone.
type Step struct {
	RunID     int64
	JobID     int64 // beside RunID, it spares looking up the run's job
	AttemptID int64 // names the run in place of RunID
	requests  int   // how many it adds
	jobNames  []string
	Apply     func(*Ledger)
}

// openRun is nil unless the run is open.
func (l *Ledger) openRun(id int64) *Run {
	if r := l.runs[id]; r != nil && State(r.State).Open() {
		return r
	}
	return nil
}

// Commit applies steps in one transaction.
func (b *Book) Commit(steps []Step) error { return b.CommitThen(steps, func(*Ledger) {}) }

// CommitThen is Commit, and calls then last of all in the transaction.
func (b *Book) CommitThen(steps []Step, then func(*Ledger)) error {
	ctx, cancel := context.WithTimeout(context.Background(), WriteTimeout)
	defer cancel()
	var known, named, attempts, jobs []int64
	var names []string
	for _, step := range steps {
		names = append(names, step.jobNames...)
		switch {
		case step.RunID != 0 && step.JobID != 0:
			known, jobs = append(known, step.RunID), append(jobs, step.JobID)
		case step.RunID != 0:
			named = append(named, step.RunID)
		case step.AttemptID != 0:
			attempts = append(attempts, step.AttemptID)
		case step.JobID != 0:
			jobs = append(jobs, step.JobID)
		}
	}
	slices.Sort(jobs)
	jobs = slices.Compact(jobs)
	for {
		_, err := b.Update(ctx, func(l *Ledger) error {
			l.runsOfAttempts = l.Tx.RunsOfAttempts(attempts)
			runs := slices.Clone(named)
			for _, id := range attempts {
				runs = append(runs, runOf(l.runsOfAttempts, id))
			}
			l.lock(append(l.Tx.JobsOfOpenRuns(runs), jobs...))
			runs = append(runs, known...)
			if len(runs) > 0 {
				l.load(storage.OpenFilter{IDs: runs})
			}
			l.lockNamed(names)
			l.readClock()
			if len(runs) > 0 {
				l.catchUp(l.Entries)
			}
			for _, step := range steps {
				step.Apply(l)
			}
			// Locking children only now could deadlock, so start again with them.
			err := l.advanceFlows(func(unlocked []int64) error {
				jobs = append(jobs, unlocked...)
				return errMoreLocks
			})
			if err == nil {
				then(l)
			}
			return err
		})
		if !errors.Is(err, errMoreLocks) {
			return err
		}
	}
}

// A batcher lets the callers who arrive during one transaction share the next.
type batcher struct {
	mu      sync.Mutex
	waiting []*submission
	busy    bool
}

type submission struct {
	ctx   context.Context
	steps []Step
	done  chan error
}

// Submit commits steps along with those of other callers. After an error they
// may yet be applied, so the caller must not read what they write.
func (b *Book) Submit(ctx context.Context, steps ...Step) error {
	return b.batcher.submit(ctx, b.Commit, steps...)
}

func (b *batcher) submit(ctx context.Context, commit func([]Step) error, steps ...Step) error {
	r := &submission{ctx, steps, make(chan error, 1)}
	b.mu.Lock()
	b.waiting = append(b.waiting, r)
	if !b.busy {
		b.busy = true
		go b.serve(commit)
	}
	b.mu.Unlock()
	select {
	case err := <-r.done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (b *batcher) serve(commit func([]Step) error) {
	for {
		served, steps := b.take()
		if len(served) == 0 {
			return
		}
		err := commit(steps)
		for _, r := range served {
			r.done <- err
		}
	}
}

func (b *batcher) take() (served []*submission, steps []Step) {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken, added := 0, 0
	for ; taken < len(b.waiting) && len(steps) < BatchSize && added < requestBatch; taken++ {
		if r := b.waiting[taken]; r.ctx.Err() == nil {
			served, steps = append(served, r), append(steps, r.steps...)
			for _, step := range r.steps {
				added += step.requests
			}
		}
	}
	b.waiting, b.busy = slices.Delete(b.waiting, 0, taken), len(served) > 0
	return served, steps
}
