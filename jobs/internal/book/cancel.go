package book

import (
	"context"
	"slices"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
)

const canceledOnRequest = "canceled on request"

// Cancel ends a waiting run, and asks a running one to stop.
func (b *Book) Cancel(ctx context.Context, runID int64) error {
	found, err := submitOne(ctx, b, Step{RunID: runID}, func(l *ledger.Ledger) (bool, error) {
		r := l.Runs.Open(runID)
		if r != nil {
			l.Cancel(r, canceledOnRequest)
		}
		return r != nil, nil
	})
	if err != nil || found {
		return err
	}
	if _, err := Read(ctx, b, func(r storage.Reader) (*storage.Run, error) { return ledger.StoredRun(r, runID) }); err != nil {
		return err
	}
	return check.Refuse(check.ErrEnded, "run %d has already ended", runID)
}

// CancelAll cancels the open runs that match, and returns how many that was. It does
// not count those that had been asked to stop before.
func (b *Book) CancelAll(ctx context.Context, filter storage.RunFilter) (int, error) {
	filter = filter.OnlyStates(true)
	filter.Order = storage.ByID
	return b.forMatches(ctx, filter, func(matches []*storage.Run) (int, error) {
		step := Step{JobNames: each.Map(matches, func(r *storage.Run) string { return r.Job })}
		return submitOne(ctx, b, step, func(l *ledger.Ledger) (count int, _ error) {
			for _, r := range l.Runs.Load(storage.OpenFilter{IDs: each.Map(matches, idOf)}) {
				if r.State.Open() && slices.Contains(filter.States, r.State) && !r.Canceling {
					l.Cancel(r, canceledOnRequest)
					count++
				}
			}
			return count, nil
		})
	})
}
