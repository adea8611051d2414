package ops

import (
	"context"

	"github.com/punctual/punctual/jobs"
)

// Control is what can be done to many jobs at once, as the audit trail words it.
type Control string

const (
	Pause  Control = "paused"
	Resume Control = "resumed"
	Delete Control = "deleted"
)

// Changes names those of the jobs that are not as the control would leave them.
func (c Control) Changes(list []jobs.JobInfo) (names []string) {
	for _, job := range list {
		if c == Delete || job.Paused != (c == Pause) {
			names = append(names, job.Name)
		}
	}
	return names
}

// Control pauses, resumes or deletes all of the jobs, or none, and names those that it
// changed. It does not check the user's apps, so list must come from one of the actor's own
// queries.
func (a Actor) Control(ctx context.Context, control Control, list []jobs.JobInfo) (changed []string, err error) {
	changed = control.Changes(list)
	switch {
	case len(changed) == 0:
	case control == Pause:
		err = a.scheduler.Pause(ctx, changed...)
	case control == Resume:
		err = a.scheduler.Resume(ctx, changed...)
	default:
		err = a.withoutRelatives(a.scheduler.Delete(ctx, changed...))
	}
	if err != nil {
		return nil, err
	}
	a.recordJobs(ctx, string(control)+" job", changed, "")
	return changed, nil
}

// DeleteEnded deletes the jobs of a query that have no time left and are no other
// job's child. Unlike Control, it spares one that has got work since it was listed.
func (a Actor) DeleteEnded(ctx context.Context, query jobs.JobQuery) (deleted []string, err error) {
	query.Apps = a.within(query.Apps)
	deleted, err = a.scheduler.DeleteEnded(ctx, query)
	a.recordJobs(ctx, string(Delete)+" job", deleted, "")
	return deleted, err
}
