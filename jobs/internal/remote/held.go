package remote

import (
	"context"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// HandedOffQuery selects open attempts. Zero fields select all.
type HandedOffQuery struct {
	App       string
	Worker    string
	Canceling bool      // only those asked to stop; cheap enough to poll
	Before    time.Time // only those handed off before
}

// HandedOff lists all matching attempts that workers hold, oldest run first.
func (g *Gateway) HandedOff(ctx context.Context, query HandedOffQuery) ([]jobs.Attempt, error) {
	return ledger.Read(ctx, g.Host.Book, func(r storage.Reader) (attempts []jobs.Attempt, _ error) {
		filter := storage.OpenFilter{State: string(jobs.Running), Owner: new(""), App: check.Lookup(query.App), Canceling: query.Canceling, Limit: ledger.BatchSize}
		for {
			rows := r.OpenRuns(filter)
			for _, row := range rows {
				for _, a := range ledger.UnderWay(row) {
					if (query.Worker == "" || a.Worker == query.Worker) && (query.Before.IsZero() || a.Started.Before(query.Before)) {
						attempts = append(attempts, g.Attempt(row, a))
					}
				}
				filter.AfterID = row.ID
			}
			if len(rows) < filter.Limit {
				return attempts, nil
			}
		}
	})
}

// Reassign moves an attempt that was handed off to another worker, under the
// same ID. It fails with ErrEnded if the attempt is not open.
func (g *Gateway) Reassign(ctx context.Context, attemptID int64, worker string) error {
	if fault := checkWorker(worker); fault != nil {
		return fault
	}
	var found bool
	err := g.Host.Submit(ctx, ledger.Step{AttemptID: attemptID, Apply: func(l *ledger.Ledger) { found = l.Reassign(attemptID, worker) }})
	if err == nil && !found {
		return check.Refuse(check.ErrEnded, "attempt %d is not open", attemptID)
	}
	return err
}
