package ops

import (
	"context"
	"fmt"
	"time"
)

// PreviewBackfill lists the times that a backfill would run, in the job's zone.
func (a Actor) PreviewBackfill(ctx context.Context, name string, from, to time.Time) ([]time.Time, error) {
	if _, err := a.visibleJob(ctx, name); err != nil {
		return nil, err
	}
	return a.scheduler.PreviewBackfill(ctx, name, from, to)
}

// Backfill queues a run for each of a job's times in a range, and counts them.
func (a Actor) Backfill(ctx context.Context, name string, from, to time.Time) (int, error) {
	job, err := a.visibleJob(ctx, name)
	if err != nil {
		return 0, err
	}
	count, err := a.scheduler.Backfill(ctx, job.Name, from, to)
	if count > 0 {
		detail := fmt.Sprintf("%d in all, from %s to %s", count, from.Format(time.RFC3339), to.Format(time.RFC3339))
		a.recordJob(ctx, "backfilled runs", job.Name, detail)
	}
	return count, err
}
