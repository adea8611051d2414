package console

import (
	"context"
	"errors"
	"fmt"

	"github.com/punctual/punctual/jobs"
)

func (a actor) listRuns(ctx context.Context, query jobs.RunQuery) (jobs.RunPage, error) {
	query.Apps = a.within(query.Apps)
	return a.scheduler.Runs(ctx, query)
}

func (a actor) run(ctx context.Context, id int64) (jobs.Run, error) {
	run, err := a.scheduler.GetRun(ctx, id)
	if errors.Is(err, jobs.ErrNotFound) || err == nil && !a.user.Sees(run.App) {
		return jobs.Run{}, fmt.Errorf("run %d: %w", id, jobs.ErrNotFound)
	}
	return run, err
}

func (a actor) attempts(ctx context.Context, runID int64) ([]jobs.Attempt, error) {
	if _, err := a.run(ctx, runID); err != nil {
		return nil, err
	}
	return a.scheduler.Attempts(ctx, runID)
}

// jobWithRuns is a job with its latest runs, the latest first.
type jobWithRuns struct {
	jobs.JobInfo
	Runs []jobs.Run
}

func (a actor) withRuns(ctx context.Context, list []jobs.JobInfo, n int) ([]jobWithRuns, error) {
	names := make([]string, len(list))
	for i, job := range list {
		names[i] = job.Name
	}
	recent, err := a.scheduler.RecentRuns(ctx, names, n)
	found := make([]jobWithRuns, len(list))
	for i, job := range list {
		found[i].JobInfo = job
		for _, run := range recent[job.Name] {
			if a.user.Sees(run.App) { // the job may once have been another app's
				found[i].Runs = append(found[i].Runs, run)
			}
		}
	}
	return found, err
}

// runJob queues a run with the given parameters or, if they are nil, the job's.
func (a actor) runJob(ctx context.Context, name string, params *string) (jobs.Run, error) {
	job, err := a.job(ctx, name)
	if err != nil {
		return jobs.Run{}, err
	}
	if params == nil {
		params = &job.Params
	}
	run, err := a.scheduler.RunNowWith(ctx, name, *params)
	detail := fmt.Sprintf("run %d", run.ID)
	if *params != job.Params {
		detail += ", with other parameters"
	}
	return run, a.recordIfDone(ctx, err, "ran job", name, detail)
}

// rerun queues a new run with the parameters of an earlier one.
func (a actor) rerun(ctx context.Context, id int64) (jobs.Run, error) {
	run, err := a.run(ctx, id)
	if err != nil {
		return jobs.Run{}, err
	}
	return a.runJob(ctx, run.Job, &run.Params)
}

func (a actor) cancelRun(ctx context.Context, id int64) error {
	run, err := a.run(ctx, id)
	if err != nil {
		return err
	}
	return a.recordIfDone(ctx, a.scheduler.Cancel(ctx, id), "canceled run", run.Job, fmt.Sprintf("run %d", id))
}

func (a actor) counts(ctx context.Context, apps []string) (jobs.Counts, error) {
	return a.scheduler.Counts(ctx, a.within(apps))
}

func (a actor) stats(ctx context.Context, query jobs.StatsQuery) ([]jobs.Bucket, error) {
	query.Apps = a.within(query.Apps)
	return a.scheduler.Stats(ctx, query)
}

func (a actor) upcoming(ctx context.Context, apps []string, limit int) ([]jobs.JobInfo, error) {
	return a.scheduler.Upcoming(ctx, a.within(apps), limit)
}

func (a actor) failing(ctx context.Context, limit int) ([]jobs.JobInfo, error) {
	return a.scheduler.Failing(ctx, a.within(nil), limit)
}

func (a actor) nodes(ctx context.Context) ([]jobs.Node, error) {
	nodes, err := a.scheduler.Nodes(ctx)
	if !a.user.Sees("") {
		for i := range nodes {
			nodes[i].Handlers = nil // they are those of jobs with no app
		}
	}
	return nodes, err
}
