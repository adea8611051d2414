package ops

import (
	"cmp"
	"context"
	"fmt"

	"github.com/punctual/punctual/jobs"
)

func (a Actor) ListRuns(ctx context.Context, query jobs.RunQuery) (jobs.RunPage, error) {
	query.Apps = a.within(query.Apps)
	page, err := a.scheduler.Runs(ctx, query)
	page.Runs = a.visibleRuns(page.Runs)
	return page, err
}

func (a Actor) Run(ctx context.Context, id int64) (jobs.Run, error) {
	run, err := a.scheduler.GetRun(ctx, id)
	if err != nil {
		return jobs.Run{}, err
	}
	visible := a.visibleRuns([]jobs.Run{run})
	if len(visible) == 0 {
		return jobs.Run{}, notFound("there is no run %d", id) // as the scheduler words it
	}
	return visible[0], nil
}

func (a Actor) Attempts(ctx context.Context, runID int64) ([]jobs.Attempt, error) {
	if _, err := a.Run(ctx, runID); err != nil {
		return nil, err
	}
	return a.scheduler.Attempts(ctx, runID)
}

// RunJob queues a run with the given parameters or, if they are nil, the job's.
func (a Actor) RunJob(ctx context.Context, name string, params *string) (jobs.Run, error) {
	job, err := a.Job(ctx, name)
	if err != nil {
		return jobs.Run{}, err
	}
	var run jobs.Run
	if params == nil {
		run, err = a.scheduler.RunNow(ctx, name) // so that a rerun gets the job's parameters as they are then
	} else {
		run, err = a.scheduler.RunNowWith(ctx, name, *params)
	}
	detail := fmt.Sprintf("run %d", run.ID)
	if params != nil && *params != job.Params {
		detail += ", with other parameters"
	}
	if err == nil {
		a.recordJob(ctx, "ran job", job.Name, detail)
	}
	return run, err
}

func (a Actor) CancelRun(ctx context.Context, id int64) error {
	run, err := a.Run(ctx, id)
	if err != nil {
		return err
	}
	err = a.scheduler.Cancel(ctx, id)
	if err == nil && !run.Canceling {
		a.recordJob(ctx, "canceled run", run.Job, fmt.Sprintf("run %d", id))
	}
	return err
}

func (a Actor) Counts(ctx context.Context, apps []string) (jobs.Counts, error) {
	return a.scheduler.Counts(ctx, a.within(apps))
}

func (a Actor) Stats(ctx context.Context, query jobs.StatsQuery) ([]jobs.Bucket, error) {
	query.Apps = a.within(query.Apps)
	return a.scheduler.Stats(ctx, query)
}

func (a Actor) Upcoming(ctx context.Context, apps []string, limit int) ([]jobs.JobInfo, error) {
	list, err := a.scheduler.Upcoming(ctx, a.within(apps), limit)
	return list, cmp.Or(err, a.hideChildren(ctx, list))
}

func (a Actor) Failing(ctx context.Context, limit int) ([]jobs.JobInfo, error) {
	list, err := a.scheduler.Failing(ctx, a.within(nil), limit)
	return list, cmp.Or(err, a.hideChildren(ctx, list))
}

func (a Actor) Nodes(ctx context.Context) ([]jobs.Node, error) {
	nodes, err := a.scheduler.Nodes(ctx)
	if !a.User.Sees("") {
		for i := range nodes {
			nodes[i].Handlers = nil // they are those of jobs with no app
		}
	}
	return nodes, err
}
