package ops

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/punctual/punctual/internal/document"
	"github.com/punctual/punctual/jobs"
)

// PutJob is ApplyJobs for one job.
func (a Actor) PutJob(ctx context.Context, options jobs.PutOptions, job jobs.Job) (jobs.Change, error) {
	changes, err := a.ApplyJobs(ctx, options, 1, func(int) jobs.Job { return job })
	if err != nil {
		return jobs.Change{}, err
	}
	return changes[0], nil
}

// ApplyJobs creates or replaces all of the jobs, or none. They are given as for
// [jobs.Scheduler.ApplyFunc].
func (a Actor) ApplyJobs(ctx context.Context, options jobs.PutOptions, count int, at func(int) jobs.Job) ([]jobs.Change, error) {
	before, err := a.lookBeforePut(ctx, count, at)
	if err != nil {
		return nil, err
	}
	changes, err := a.store(ctx, options, count, at)
	if err == nil && !options.DryRun {
		a.recordChanges(ctx, changes, before)
	}
	return changes, err
}

func (a Actor) store(ctx context.Context, options jobs.PutOptions, count int, at func(int) jobs.Job) ([]jobs.Change, error) {
	if a.User.SeesAll() {
		return a.scheduler.ApplyFunc(ctx, options, count, at)
	}
	options, err := a.confineOptions(ctx, options)
	if err != nil {
		return nil, err
	}
	pinned, anyExists, err := a.confine(ctx, count, at)
	if err != nil {
		return nil, err
	}
	options.CreateOnly = options.CreateOnly || !anyExists
	changes, err := a.scheduler.ApplyFunc(ctx, options, count, pinned)
	return changes, a.withoutRelatives(err)
}

// confine refuses a job that would reach beyond the user's apps: one whose app is not
// theirs, whose name another app's job has, or whose child is of another app.
//
// pinned gives the jobs as they must be stored. Each has the version that was checked, so
// the put fails if the job has changed since. Each also gets back the stored children that
// the user is not shown.
func (a Actor) confine(ctx context.Context, count int, at func(int) jobs.Job) (pinned func(int) jobs.Job, anyExists bool, err error) {
	own := map[string]bool{}
	for i := range count {
		own[strings.TrimSpace(at(i).Name)] = true
	}
	var problems []error
	versions, children := make([]int64, count), make([][]string, count)
	for index := 0; index < count && len(problems) < document.MaxProblems; index++ {
		job := at(index)
		job.Name, job.App = strings.TrimSpace(job.Name), strings.TrimSpace(job.App)
		refuse := func(field, problem string) {
			problems = append(problems, &jobs.FieldError{Job: job.Name, Field: field, Problem: problem})
		}
		if !a.User.Sees(job.App) {
			refuse("app", "must be one of your apps")
		}
		stored, err := a.scheduler.Get(ctx, job.Name)
		switch {
		case errors.Is(err, jobs.ErrNotFound):
		case err != nil:
			return nil, false, err
		case !a.User.Sees(stored.App):
			refuse("name", "is taken by a job of another app")
		case job.Version == 0:
			job.Version = stored.Version
		}
		anyExists = anyExists || err == nil

		for i, child := range job.Children {
			child = strings.TrimSpace(child)
			if own[child] {
				continue
			}
			if _, err := a.Job(ctx, child); errors.Is(err, jobs.ErrNotFound) {
				refuse(fmt.Sprintf("children[%d]", i), fmt.Sprintf("your apps have no job %.200q", child))
			} else if err != nil {
				return nil, false, err
			}
		}
		_, hidden, err := a.splitByVisibility(ctx, stored.Children)
		if err != nil {
			return nil, false, err
		}
		versions[index], children[index] = job.Version, withHidden(job.Children, hidden, stored.Children)
	}
	pinned = func(i int) jobs.Job {
		job := at(i)
		job.Version, job.Children = versions[i], children[i]
		return job
	}
	return pinned, anyExists, errors.Join(problems...)
}

// changedFields names the fields in which two jobs differ. It leaves their
// values out, since parameters can hold secrets.
func changedFields(before, after jobs.Job) (names []string) {
	fields := func(job jobs.Job) (byName map[string]json.RawMessage) {
		job.Version, job.Paused = 0, false
		data, _ := json.Marshal(job)
		_ = json.Unmarshal(data, &byName)
		return byName
	}
	old, now := fields(before), fields(after)
	both := map[string]json.RawMessage{}
	maps.Copy(both, old)
	maps.Copy(both, now)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if !slices.Equal(old[name], now[name]) {
			names = append(names, name)
		}
	}
	return names
}
