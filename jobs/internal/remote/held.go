package remote

import (
	"context"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/book"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/settle"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// Held is an attempt that has been handed off.
type Held struct {
	jobs.Attempt
	Lane int // from 1, or 0 if it needs none: see Dispatch.NeedsLane

	note  string
	stuck bool
}

// heldOf lists the attempts or shards of a run that have yet to end.
func heldOf(run *storage.Run, open []jobs.Attempt) []Held {
	return each.Map(open, func(a jobs.Attempt) Held {
		return Held{Attempt: a, Lane: run.Lane, note: run.Message, stuck: run.Stuck}
	})
}

// Attempt returns an attempt or a shard, open or ended, or ErrNotFound.
func (g *Gateway) Attempt(ctx context.Context, id int64) (jobs.Attempt, error) {
	runID, err := book.Read(ctx, g.Host.Book, func(r storage.Reader) (int64, error) { return ledger.RunOf(r, id), nil })
	if err != nil {
		return jobs.Attempt{}, err
	}
	attempts, err := g.scheduler.Attempts(ctx, runID)
	if err != nil {
		return jobs.Attempt{}, err
	}
	i := slices.IndexFunc(attempts, func(a jobs.Attempt) bool { return a.ID == id })
	if i < 0 {
		return jobs.Attempt{}, check.Refuse(check.ErrNotFound, "there is no attempt %d", id)
	}
	return attempts[i], nil
}

// HandedOffQuery selects open attempts. Zero fields select all.
type HandedOffQuery struct {
	App       string
	Worker    string
	Canceling bool      // only those asked to stop; cheap enough to poll
	Before    time.Time // only those handed off before
}

// HandedOff lists all matching attempts that workers hold, oldest run first.
func (g *Gateway) HandedOff(ctx context.Context, query HandedOffQuery) ([]Held, error) {
	return book.Read(ctx, g.Host.Book, func(r storage.Reader) (attempts []Held, _ error) {
		filter := storage.OpenFilter{
			State: jobs.Running, Owner: new(""), App: check.Lookup(query.App),
			Canceling: query.Canceling, AttemptBefore: query.Before, Limit: ledger.BatchSize,
		}
		for {
			rows := r.OpenRuns(filter)
			for _, row := range rows {
				for _, a := range heldOf(row, ledger.UnderWay(row)) {
					if query.Worker == "" || a.Worker == query.Worker {
						attempts = append(attempts, a)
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
func (g *Gateway) Reassign(ctx context.Context, a jobs.Attempt, worker string) error {
	if fault := checkWorker(worker); fault != nil {
		return fault
	}
	var found bool
	err := g.Host.Submit(ctx, book.Step{AttemptID: a.ID, Apply: func(l *ledger.Ledger) { found = settle.Reassign(l, a.ID, a.Started, worker) }})
	if err == nil && !found {
		return check.Refuse(check.ErrEnded, "attempt %d is not open", a.ID)
	}
	return err
}

// A Remark is what the run of an open attempt shows about it.
type Remark struct {
	Attempt jobs.Attempt
	Note    string // the run's message
	Stuck   bool
}

// Differs reports whether the remark is worth storing, because it would change the attempt's
// run. The shards of a run share one message and one Stuck flag, so a shard's remark counts
// only if it sets what is not set yet.
func (h Held) Differs(r Remark) bool {
	noteDiffers := !h.Canceling && r.Note != h.note // a canceled run's message says why
	if h.Shards > 1 {
		return r.Stuck && !h.stuck || noteDiffers && h.note == ""
	}
	return r.Stuck != h.stuck || noteDiffers
}

// Remark stores remarks, for the attempts that are still open.
func (g *Gateway) Remark(ctx context.Context, remarks ...Remark) error {
	return g.submit(ctx, each.Map(remarks, func(r Remark) book.Step {
		return book.Step{AttemptID: r.Attempt.ID, Apply: func(l *ledger.Ledger) { settle.Remark(l, r.Attempt.ID, r.Attempt.Started, r.Note, r.Stuck) }}
	}))
}
