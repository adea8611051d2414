package ops

import (
	"context"
	"fmt"

	"github.com/punctual/punctual/jobs"
)

// Rerun queues an ended run again. For a run that waits out a backoff, it starts the next attempt now.
func (a Actor) Rerun(ctx context.Context, id int64) (jobs.Run, error) {
	old, err := a.Run(ctx, id)
	if err != nil {
		return jobs.Run{}, err
	}
	// The job may have moved to another app since.
	if _, err := a.visibleJob(ctx, old.Job); err != nil {
		return jobs.Run{}, err
	}
	run, err := a.scheduler.Rerun(ctx, id)
	switch {
	case err != nil:
	case run.ID == id:
		a.recordJob(ctx, "retried run now", old.Job, fmt.Sprintf("run %d", id))
	default:
		a.recordJob(ctx, "reran run", old.Job, fmt.Sprintf("run %d, as run %d", id, run.ID))
	}
	return run, err
}

// Flow lists the runs that the user sees of the flow that a run is in, oldest first.
func (a Actor) Flow(ctx context.Context, id int64) ([]jobs.Run, error) {
	if _, err := a.Run(ctx, id); err != nil {
		return nil, err
	}
	runs, err := a.scheduler.Flow(ctx, id)
	return a.visibleRuns(runs), err
}
