package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/punctual/punctual/jobs"
)

func (a Actor) ListRuns(ctx context.Context, query jobs.RunQuery) (jobs.RunPage, error) {
	query.Apps = a.within(query.Apps)
	return a.scheduler.Runs(ctx, query)
}

func (a Actor) Run(ctx context.Context, id int64) (jobs.Run, error) {
	run, err := a.scheduler.GetRun(ctx, id)
	if errors.Is(err, jobs.ErrNotFound) || err == nil && !a.User.Sees(run.App) {
		return jobs.Run{}, fmt.Errorf("run %d: %w", id, jobs.ErrNotFound)
	}
	return run, err
}

func (a Actor) Attempts(ctx context.Context, runID int64) ([]jobs.Attempt, error) {
	if _, err := a.Run(ctx, runID); err != nil {
		return nil, err
	}
	return a.scheduler.Attempts(ctx, runID)
}

// JobWithRuns is a job with its latest runs, the latest first.
type JobWithRuns struct {
	jobs.JobInfo
	Runs []jobs.Run
}

func (a Actor) WithRuns(ctx context.Context, list []jobs.JobInfo, n int) ([]JobWithRuns, error) {
	names := make([]string, len(list))
	for i, job := range list {
		names[i] = job.Name
	}
	recent, err := a.scheduler.RecentRuns(ctx, names, n)
	found := make([]JobWithRuns, len(list))
	for i, job := range list {
		found[i].JobInfo = job
		for _, run := range recent[job.Name] {
			if a.User.Sees(run.App) { // the job may once have been another app's
				found[i].Runs = append(found[i].Runs, run)
			}
		}
	}
	return found, err
}

// RunJob queues a run with the given parameters or, if they are nil, the job's.
func (a Actor) RunJob(ctx context.Context, name string, params *string) (jobs.Run, error) {
	job, err := a.Job(ctx, name)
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

// Rerun queues a new run with the parameters of an earlier one.
func (a Actor) Rerun(ctx context.Context, id int64) (jobs.Run, error) {
	run, err := a.Run(ctx, id)
	if err != nil {
		return jobs.Run{}, err
	}
	return a.RunJob(ctx, run.Job, &run.Params)
}

func (a Actor) CancelRun(ctx context.Context, id int64) error {
	run, err := a.Run(ctx, id)
	if err != nil {
		return err
	}
	return a.recordIfDone(ctx, a.scheduler.Cancel(ctx, id), "canceled run", run.Job, fmt.Sprintf("run %d", id))
}

func (a Actor) Counts(ctx context.Context, apps []string) (jobs.Counts, error) {
	return a.scheduler.Counts(ctx, a.within(apps))
}

func (a Actor) Stats(ctx context.Context, query jobs.StatsQuery) ([]jobs.Bucket, error) {
	query.Apps = a.within(query.Apps)
	return a.scheduler.Stats(ctx, query)
}

func (a Actor) Upcoming(ctx context.Context, apps []string, limit int) ([]jobs.JobInfo, error) {
	return a.scheduler.Upcoming(ctx, a.within(apps), limit)
}

func (a Actor) Failing(ctx context.Context, limit int) ([]jobs.JobInfo, error) {
	return a.scheduler.Failing(ctx, a.within(nil), limit)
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

func (j JobWithRuns) Status() string { return Status(j.JobInfo) }

// Strip is the latest runs, the oldest first.
func (j JobWithRuns) Strip() []jobs.Run {
	strip := slices.Clone(j.Runs)
	slices.Reverse(strip)
	return strip
}

// LastFailed is the latest failed run of those at hand, or nil.
func (j JobWithRuns) LastFailed() *jobs.Run {
	if i := slices.IndexFunc(j.Runs, func(run jobs.Run) bool { return run.State == jobs.Failed }); i >= 0 {
		return &j.Runs[i]
	}
	return nil
}
