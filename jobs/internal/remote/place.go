package remote

import (
	"context"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/book"
	"github.com/punctual/punctual/jobs/internal/claim"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/settle"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// An Offer is a run that is being claimed.
type Offer struct {
	App        string
	JobID      int32
	Routing    jobs.Routing
	MayHandOff bool // false if middleware has to see the run first
	WaitIsOver bool // it has waited for a worker as long as the last Placement said
}

// Placement answers an Offer.
type Placement = claim.Placement

// PlaceWith has runs handed off, or set to wait for a worker, by the transaction that claims
// them. placer is called once for each such transaction, and returns the function that
// decides on each of its runs. That function must not block. If the transaction fails, its
// decisions have no effect.
func (g *Gateway) PlaceWith(placer func() func(Offer) Placement) {
	g.Host.PlaceWith(func() func(*ledger.Run) Placement {
		place, mayHandOff := placer(), !g.Host.Wraps()
		return func(r *ledger.Run) Placement {
			return place(Offer{
				App: r.App, JobID: storage.ShortID(r.JobID), Routing: routingOf(r.Run, &r.LockedJob.Spec),
				MayHandOff: mayHandOff, WaitIsOver: r.Unserved,
			})
		}
	})
}

// Resume lets the runs go on that wait for a worker of one of apps.
func (g *Gateway) Resume(ctx context.Context, apps []string) error {
	for len(apps) > 0 {
		rows, err := book.Read(ctx, g.Host.Book, func(r storage.Reader) ([]*storage.Run, error) {
			return r.OpenRuns(storage.OpenFilter{UnservedIn: apps, Limit: ledger.BatchSize}), nil
		})
		if err != nil || len(rows) == 0 {
			return err
		}
		err = g.submit(ctx, each.Map(rows, func(row *storage.Run) book.Step {
			return book.Step{RunID: row.ID, Apply: func(l *ledger.Ledger) { settle.EndWait(l, l.Runs.Open(row.ID)) }}
		}))
		if err != nil || len(rows) < ledger.BatchSize {
			return err
		}
	}
	return nil
}
