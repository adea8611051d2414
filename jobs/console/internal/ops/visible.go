package ops

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/punctual/punctual/internal/document"
	"github.com/punctual/punctual/jobs"
)

// This file decides what a user with chosen apps may see. Such a user learns
// nothing of another app's job, not even its name from a list or a refusal.

// within narrows a filter on apps, where nil means all, to the user's.
func (a Actor) within(apps []string) []string {
	if a.User.SeesAll() {
		return apps
	}
	if apps == nil {
		apps = a.User.Apps
	}
	return slices.DeleteFunc(append([]string{}, apps...), func(app string) bool { return !a.User.Sees(app) })
}

// mustSeeAll guards what belongs to no one app.
func (a Actor) mustSeeAll(what string) error {
	if a.User.SeesAll() {
		return nil
	}
	return Refuse(http.StatusForbidden, what+" can affect every app, so this needs access to all apps")
}

// visibleJob returns a job as it is stored, with all its children.
func (a Actor) visibleJob(ctx context.Context, name string) (jobs.JobInfo, error) {
	job, err := a.scheduler.Get(ctx, name)
	if errors.Is(err, jobs.ErrNotFound) || err == nil && !a.User.Sees(job.App) {
		return jobs.JobInfo{}, notFound("there is no job %.200q", name)
	}
	return job, err
}

// hideChildren takes other apps' jobs out of the children of each job.
func (a Actor) hideChildren(ctx context.Context, list []jobs.JobInfo) (err error) {
	for i := range list {
		if list[i].Children, _, err = a.splitByVisibility(ctx, list[i].Children); err != nil {
			return err
		}
	}
	return nil
}

func (a Actor) splitByVisibility(ctx context.Context, names []string) (visible, hidden []string, _ error) {
	if a.User.SeesAll() {
		return names, nil, nil
	}
	for _, name := range names {
		switch _, err := a.visibleJob(ctx, name); {
		case err == nil:
			visible = append(visible, name)
		case errors.Is(err, jobs.ErrNotFound):
			hidden = append(hidden, name)
		default:
			return nil, nil, err
		}
	}
	return visible, hidden, nil
}

// withHidden puts back the children that a user was not shown, each in its old
// place, so that a job which the user left alone stays unchanged.
func withHidden(given, hidden, stored []string) []string {
	children := slices.Clone(given)
	for _, child := range hidden {
		children = slices.Insert(children, min(slices.Index(stored, child), len(children)), child)
	}
	return children
}

// parentNamed finds the name in the message of a join that was skipped.
var parentNamed = regexp.MustCompile(`^its parent ".*"`)

// visibleRuns drops the runs of other apps, and their jobs' names from the rest.
func (a Actor) visibleRuns(runs []jobs.Run) []jobs.Run {
	if a.User.SeesAll() {
		return runs
	}
	runs = slices.DeleteFunc(runs, func(run jobs.Run) bool { return !a.User.Sees(run.App) })
	for i, run := range runs {
		if run.State == jobs.Skipped {
			runs[i].Message = parentNamed.ReplaceAllString(run.Message, "one of its parents")
		}
	}
	return runs
}

// withoutRelatives rewords the errors for deleting a child and for making a cycle. Both name
// related jobs, which may be of apps that the user must not see.
func (a Actor) withoutRelatives(err error) error {
	if a.User.SeesAll() {
		return err
	}
	if errors.Is(err, jobs.ErrConflict) && strings.Contains(err.Error(), "is a child of") {
		return Refuse(http.StatusConflict, "a job cannot be deleted while it is the child of one that remains, which may be of another app")
	}
	for _, refused := range document.Errors[*jobs.FieldError](err) {
		if strings.HasPrefix(refused.Problem, "makes a cycle") {
			return &jobs.FieldError{Job: refused.Job, Field: refused.Field, Problem: "makes a cycle: it leads back to this job"}
		}
	}
	return err
}
