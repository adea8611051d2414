package ops

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/punctual/punctual/jobs"
)

func (a Actor) ListJobs(ctx context.Context, query jobs.JobQuery) (jobs.JobPage, error) {
	query.Apps = a.within(query.Apps)
	return a.scheduler.List(ctx, query)
}

func (a Actor) Job(ctx context.Context, name string) (jobs.JobInfo, error) {
	job, err := a.scheduler.Get(ctx, name)
	if errors.Is(err, jobs.ErrNotFound) || err == nil && !a.User.Sees(job.App) {
		return jobs.JobInfo{}, fmt.Errorf("job %.200q: %w", name, jobs.ErrNotFound)
	}
	return job, err
}

// PutJob is applyJobs for one job, whose audit entry can say which fields changed.
func (a Actor) PutJob(ctx context.Context, options jobs.PutOptions, job jobs.Job) (jobs.Change, error) {
	before, _ := a.scheduler.Get(ctx, job.Name) // only to describe the change
	changes, err := a.store(ctx, options, []jobs.Job{job})
	if err != nil {
		return jobs.Change{}, err
	}
	change := changes[0]
	switch {
	case options.DryRun:
	case change.Action == jobs.Created:
		a.record(ctx, "created job", change.Job, "")
	case change.Action == jobs.Updated:
		after, _ := a.scheduler.Get(ctx, change.Job)
		a.record(ctx, "updated job", change.Job, strings.Join(changedFields(before.Job, after.Job), ", "))
	}
	return change, nil
}

func (a Actor) ApplyJobs(ctx context.Context, options jobs.PutOptions, list []jobs.Job) ([]jobs.Change, error) {
	if len(list) == 1 && len(options.Calendars) == 0 && !prunes(options) {
		change, err := a.PutJob(ctx, options, list[0])
		return []jobs.Change{change}, err
	}
	changes, err := a.store(ctx, options, list)
	if err != nil || options.DryRun {
		return changes, err
	}
	var changed []string
	for _, change := range changes {
		switch {
		case change.Action == jobs.Unchanged:
		case change.Calendar != "":
			a.record(ctx, "saved calendar", change.Calendar, "")
		default:
			changed = append(changed, fmt.Sprintf("%s %s", change.Action, change.Job))
		}
	}
	a.recordMany(ctx, "applied jobs", changed)
	return changes, nil
}

func (a Actor) store(ctx context.Context, options jobs.PutOptions, list []jobs.Job) ([]jobs.Change, error) {
	if a.User.SeesAll() {
		return a.scheduler.Apply(ctx, options, list...)
	}
	options, err := a.confineOptions(ctx, options)
	if err != nil {
		return nil, err
	}
	list, anyExists, err := a.confine(ctx, list)
	if err != nil {
		return nil, err
	}
	options.CreateOnly = options.CreateOnly || !anyExists
	return a.scheduler.Apply(ctx, options, list...)
}

// confine refuses jobs that would reach beyond the user's apps: by their app,
// by taking over a name, or by starting a child. It pins the versions that it saw.
func (a Actor) confine(ctx context.Context, list []jobs.Job) (pinned []jobs.Job, anyExists bool, err error) {
	own := map[string]bool{}
	for _, job := range list {
		own[strings.TrimSpace(job.Name)] = true
	}
	var problems []error
	for _, job := range list {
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
			if child = strings.TrimSpace(child); own[child] || slices.Contains(stored.Children, child) {
				continue
			}
			if _, err := a.Job(ctx, child); errors.Is(err, jobs.ErrNotFound) {
				refuse(fmt.Sprintf("children[%d]", i), fmt.Sprintf("your apps have no job %.200q", child))
			} else if err != nil {
				return nil, false, err
			}
		}
		pinned = append(pinned, job)
	}
	return pinned, anyExists, errors.Join(problems...)
}

// changedFields names the fields in which two jobs differ. It leaves their
// values out, since parameters can hold secrets.
func changedFields(before, after jobs.Job) (names []string) {
	fields := func(job jobs.Job) (byName map[string]json.RawMessage) {
		job.Version = 0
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

func (a Actor) PauseJobs(ctx context.Context, names ...string) error {
	return a.changeJobs(ctx, names, "paused job", a.scheduler.Pause)
}

func (a Actor) ResumeJobs(ctx context.Context, names ...string) error {
	return a.changeJobs(ctx, names, "resumed job", a.scheduler.Resume)
}

func (a Actor) DeleteJobs(ctx context.Context, names ...string) error {
	return a.changeJobs(ctx, names, "deleted job", a.scheduler.Delete)
}

// changeJobs changes all of the jobs or none.
func (a Actor) changeJobs(ctx context.Context, names []string, action string, change func(context.Context, ...string) error) error {
	for _, name := range names {
		if _, err := a.Job(ctx, name); err != nil {
			return err
		}
	}
	if err := change(ctx, names...); err != nil {
		return err
	}
	if len(names) == 1 {
		a.record(ctx, action, names[0], "")
	} else {
		a.recordMany(ctx, action+"s", names)
	}
	return nil
}

// recordMany takes as many entries as it needs to have every job on record.
func (a Actor) recordMany(ctx context.Context, action string, items []string) {
	for part := range slices.Chunk(items, 500) {
		a.record(ctx, action, "", strings.Join(part, ", "))
	}
}

// Preview says what a trigger would do if it were put now.
func (a Actor) Preview(ctx context.Context, trigger jobs.Trigger, n int) (jobs.Preview, error) {
	return a.scheduler.Preview(ctx, trigger, n)
}
