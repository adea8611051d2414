package book

import (
	"context"
	"slices"
	"sync"

	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/requests"
)

// Submit commits steps in a transaction that it shares with other callers. If ctx ends, it
// returns at once, and the steps may still be running. So after an error, the caller must
// not read the variables that the steps set.
func (b *Book) Submit(ctx context.Context, steps ...Step) error {
	return b.steps.submit(ctx, b.Commit, steps...)
}

// submitOne commits one step that returns a result or a refusal. apply takes the place of the
// step's Apply. The transaction is shared, and commits even if apply returns an error, so
// apply must then have changed nothing.
func submitOne[T any](ctx context.Context, b *Book, step Step, apply func(*ledger.Ledger) (T, error)) (T, error) {
	var result, zero T
	var refusal error
	step.Apply = func(l *ledger.Ledger) { result, refusal = apply(l) }
	batcher, commit := &b.steps, b.Commit
	if step.Inbox == WholeInbox {
		batcher, commit = &b.arrivals, b.CommitArrivals
	}
	if err := batcher.submit(ctx, commit, step); err != nil {
		return zero, err
	}
	return result, refusal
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

func (b *batcher) submit(ctx context.Context, commit func([]Step) error, steps ...Step) error {
	s := &submission{ctx, steps, make(chan error, 1)}
	b.mu.Lock()
	b.waiting = append(b.waiting, s)
	if !b.busy {
		b.busy = true
		go b.serve(commit)
	}
	b.mu.Unlock()
	select {
	case err := <-s.done:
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
		for _, s := range served {
			s.done <- err
		}
	}
}

// take returns enough for one transaction. It drops the submissions whose callers have left.
func (b *batcher) take() (served []*submission, steps []Step) {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken, added := 0, 0
	for ; taken < len(b.waiting) && len(steps) < ledger.BatchSize && added < requests.BatchSize; taken++ {
		if s := b.waiting[taken]; s.ctx.Err() == nil {
			served, steps = append(served, s), append(steps, s.steps...)
			for _, step := range s.steps {
				added += step.requests
			}
		}
	}
	b.waiting, b.busy = slices.Delete(b.waiting, 0, taken), len(served) > 0
	return served, steps
}
