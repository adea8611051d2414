// Package catalog changes what is defined: it puts, pauses and deletes jobs, and stores
// calendars. One such change runs at a time in the whole cluster.
package catalog

import (
	"context"
	"errors"

	"github.com/punctual/punctual/jobs/internal/book"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// An edit is one transaction on the catalog.
type edit struct {
	*ledger.Ledger
	crowded []int64 // deleted jobs that have more requests or queued runs than one transaction can drop
}

var (
	errDryRun  = errors.New("dry run")
	errCrowded = errors.New("the change is sound, but first some jobs' waiting work must go")
)

// update runs change in a transaction that has the catalog to itself. If change deletes a
// job with too much waiting for one transaction, update rolls it back, drops what waits
// in batches, and calls change again.
func update(ctx context.Context, b *book.Book, change func(*edit) error) error {
	// The inbox names jobs by name. It is filed first, or the requests for a job that is
	// deleted here could reach a later job of the same name.
	if err := b.FileInbox(ctx); err != nil {
		return err
	}
	for {
		var e *edit
		err := b.Update(ctx, func(l *ledger.Ledger) error {
			e = &edit{Ledger: l}
			l.Tx.LockCatalog()
			l.ReadClock()
			err := change(e)
			if err == nil && len(e.crowded) > 0 {
				return errCrowded
			}
			return err
		})
		if errors.Is(err, errDryRun) {
			return nil
		}
		if !errors.Is(err, errCrowded) {
			return err
		}
		for _, jobID := range e.crowded {
			if err := dropAllWaiting(ctx, b, jobID); err != nil {
				return err
			}
		}
	}
}

// updateJobs is update that locks the named jobs, or fails if one does not exist.
func updateJobs(ctx context.Context, b *book.Book, names []string, change func(*edit, []*ledger.Job) error) error {
	return update(ctx, b, func(e *edit) error {
		rows, err := ledger.NamedJobs(e.Tx, names...)
		if err != nil {
			return err
		}
		return change(e, e.Jobs.Lock(storage.JobIDs(rows)))
	})
}
