package book

import (
	"context"
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/model"
)

// RunNow queues a run by hand. If params is nil, it has the job's.
func (b *Book) RunNow(ctx context.Context, name string, params *string) (model.Run, error) {
	name, trace := check.Lookup(name), b.traceIn(ctx)
	return submitOne(ctx, b, Step{JobNames: []string{name}}, func(l *ledger.Ledger) (model.Run, error) {
		j, err := jobWithRoom(l, name, 1)
		if err != nil {
			return model.Run{}, err
		}
		r := l.Runs.New(j, model.ByHand, l.Now)
		r.Trace = trace
		if params != nil {
			r.Params, r.HasJobParams = *params, false
		}
		l.Queue(r)
		return r.Public(), nil
	})
}

// Backfill queues a run for each of the times, in their order, and returns how many that is.
func (b *Book) Backfill(ctx context.Context, name string, times []time.Time) (int, error) {
	name = check.Lookup(name)
	return submitOne(ctx, b, Step{JobNames: []string{name}}, func(l *ledger.Ledger) (int, error) {
		j, err := jobWithRoom(l, name, len(times))
		if err != nil {
			return 0, err
		}
		for i, planned := range times {
			r := l.Runs.New(j, model.ByBackfill, planned.UTC())
			r.Backfill = true
			l.Queue(r)
			// With due times a nanosecond apart, a claim finds the next without sorting them all.
			l.SetDue(r, l.Now.Add(time.Duration(i+1-len(times))))
		}
		return len(times), nil
	})
}

// jobWithRoom returns a locked job. It fails if the job is missing, or if queueing more
// ordinary runs would take it over the limit.
func jobWithRoom(l *ledger.Ledger, name string, more int) (*ledger.Job, error) {
	j := l.Jobs.Named(name)
	switch {
	case j == nil:
		return nil, check.NoSuchJob(name)
	case j.Queued+more > check.MaxQueued:
		return nil, check.Refuse(check.ErrQueueFull, "job %q already has %d runs waiting, and may have %d", name, j.Queued, check.MaxQueued)
	}
	return j, nil
}
