package jobs

import (
	"context"
	"time"

	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/trigger"
)

// Backfill queues a run for each time of the job's triggers in a range that has
// passed, both bounds included, and returns how many that is. It queues all or
// none, even for times that have had a run. They start oldest first, and one at
// a time unless the job allows overlap. The range may have up to 10,000 times.
func (s *Scheduler) Backfill(ctx context.Context, job string, from, to time.Time) (int, error) {
	times, err := s.PreviewBackfill(ctx, job, from, to)
	if err != nil || len(times) == 0 {
		return 0, err
	}
	return s.book().Backfill(ctx, job, times)
}

// PreviewBackfill is the dry run of [Scheduler.Backfill]: it lists the times, in
// the job's zone, and stores nothing.
func (s *Scheduler) PreviewBackfill(ctx context.Context, job string, from, to time.Time) ([]time.Time, error) {
	return read(ctx, s, func(r storage.Reader) ([]time.Time, error) {
		j, err := ledger.ReadJob(r, job)
		if err != nil {
			return nil, err
		}
		if j.Broken != nil {
			return nil, j.Broken
		}
		times, fault := trigger.Past(j.Plans, j.Cursors, from, to, s.book().NowIn(r))
		if fault != nil {
			fault.Job = j.Spec.Name
			return nil, fault
		}
		return each.Map(times, func(at time.Time) time.Time { return at.In(j.Zone()) }), nil
	})
}

// Flow lists the runs of the flow that a run is in: its root and all that
// descends from that, oldest first.
func (s *Scheduler) Flow(ctx context.Context, runID int64) ([]Run, error) {
	return read(ctx, s, func(r storage.Reader) ([]Run, error) {
		run, err := ledger.StoredRun(r, runID)
		if err != nil {
			return nil, err
		}
		// A run that ends between two queries must not show without its children,
		// or the flow would seem to be over.
		var runs []Run
		for listed := 0; ; {
			members := r.Members([]int64{run.Root()})
			if len(members) <= listed {
				return runs, nil
			}
			listed = len(members)
			runs = readRuns(r, each.Map(members, func(m storage.Member) storage.RunKey { return storage.RunKey{ID: m.ID} }))
		}
	})
}
