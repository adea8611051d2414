package book

import (
	"context"

	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// matchesPerPage keeps both the memory and the transactions of a bulk change small.
const matchesPerPage = 500

// forMatches calls change with one page of matching runs after another, and adds up
// what it returns, also after an error. It leaves out the runs that are made after it
// has begun, since its own changes can make more that match.
func (b *Book) forMatches(ctx context.Context, filter storage.RunFilter, change func([]*storage.Run) (int, error)) (total int, err error) {
	if err := b.FileInbox(ctx); err != nil {
		return 0, err
	}
	err = b.Store.Write(ctx, func(tx storage.Tx) error {
		filter.BeforeID = tx.NewRunIDs(1)[0]
		return nil
	})
	filter.Limit = matchesPerPage
	for more := true; more && err == nil; {
		var keys []storage.RunKey
		var matches []*storage.Run
		err = b.Store.Read(ctx, func(r storage.Reader) error {
			keys = r.FindRuns(filter)
			matches = r.Runs(each.Map(keys, func(key storage.RunKey) int64 { return key.ID }))
			return nil
		})
		if err == nil && len(matches) > 0 {
			var count int
			count, err = change(matches)
			total += count
		}
		if more = len(keys) == filter.Limit; more {
			filter.After = &keys[len(keys)-1]
		}
	}
	return total, err
}

func idOf(r *storage.Run) int64 { return r.ID }
