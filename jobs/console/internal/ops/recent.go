package ops

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/punctual/punctual/jobs"
)

// JobWithRuns is a job with what a page needs to say how it is doing.
type JobWithRuns struct {
	jobs.JobInfo
	Runs       []jobs.Run // the latest first
	LastFailed *jobs.Run  // if the job is failing, and history still has the run
	Stranded   string     // why nothing can run the job now, if so
}

// WithRuns adds to each job its latest n runs.
func (a Actor) WithRuns(ctx context.Context, list []jobs.JobInfo, n int) ([]JobWithRuns, error) {
	names := make([]string, len(list))
	for i, job := range list {
		names[i] = job.Name
	}
	recent, err := a.scheduler.RecentRuns(ctx, names, n)
	if err != nil {
		return nil, err
	}
	found, stranded := make([]JobWithRuns, len(list)), a.StrandedCheck(ctx)
	for i, job := range list {
		// The job may once have been another app's.
		runs := slices.DeleteFunc(a.visibleRuns(recent[job.Name]), func(run jobs.Run) bool { return !IsRunOf(run, job) })
		found[i] = JobWithRuns{JobInfo: job, Runs: runs, Stranded: stranded(job.Job)}
		if found[i].LastFailed, err = a.lastFailed(ctx, job, runs); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// IsRunOf reports whether a run is this job's, and not that of a deleted job with the same name.
func IsRunOf(run jobs.Run, job jobs.JobInfo) bool {
	began := cmp.Or(run.Started, run.Ended)
	return began.IsZero() || !began.Before(job.Created)
}

// lastFailed returns the failure that ended last, if the job is failing and the user can still see that run.
func (a Actor) lastFailed(ctx context.Context, job jobs.JobInfo, recent []jobs.Run) (*jobs.Run, error) {
	if job.Failures == 0 {
		return nil, nil
	}
	if i := slices.IndexFunc(recent, func(run jobs.Run) bool { return run.ID == job.FailedRun }); i >= 0 {
		return &recent[i], nil
	}
	run, err := a.Run(ctx, job.FailedRun)
	if errors.Is(err, jobs.ErrNotFound) {
		return nil, nil
	}
	return &run, err
}

func (j JobWithRuns) Status() string { return Status(j.JobInfo) }

// StuckRun is the latest of Runs that is stuck, or nil.
func (j JobWithRuns) StuckRun() *jobs.Run {
	if i := slices.IndexFunc(j.Runs, func(run jobs.Run) bool { return run.Stuck }); i >= 0 {
		return &j.Runs[i]
	}
	return nil
}
