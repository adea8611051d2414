package console

import (
	"cmp"
	"context"
	"errors"

	"github.com/punctual/punctual/jobs"
)

func apiListJobs(q *request) (any, error) {
	f := q.query()
	query := f.jobQuery()
	if err := f.err(); err != nil {
		return nil, err
	}
	page, err := q.listJobs(q.ctx, query)
	page.Jobs = orEmpty(page.Jobs)
	return page, err
}

func apiGetJob(q *request) (any, error) { return q.job(q.ctx, q.name()) }

func (q *request) putOptions() (jobs.PutOptions, error) {
	f := q.query()
	options := jobs.PutOptions{DryRun: scalar[bool](f, "dryRun"), CreateOnly: scalar[bool](f, "createOnly")}
	return options, f.err()
}

// change is what became of a job, and why it cannot run now, if so.
type change struct {
	jobs.Change
	Warning string `json:"warning,omitempty"`
}

func apiPutJob(q *request) (any, error) {
	var body jobs.JobInfo // so that what GET gave can be put back
	options, err := q.putOptions()
	if err := cmp.Or(err, q.readJSON(&body), q.nameFromPath(&body.Name)); err != nil {
		return nil, err
	}
	done, err := q.putJob(q.ctx, options, body.Job)
	if err != nil {
		return nil, err
	}
	return change{done, q.strandedCheck(q.ctx)(body.Job)}, nil
}

func apiApplyJobs(q *request) (any, error) {
	var body struct {
		Jobs []jobs.JobInfo `json:"jobs"`
	}
	options, err := q.putOptions()
	if err := errors.Join(err, q.readJSON(&body)); err != nil {
		return nil, err
	}
	if len(body.Jobs) == 0 {
		return nil, &jobs.FieldError{Field: "jobs", Problem: "must list at least one job"}
	}
	list := make([]jobs.Job, len(body.Jobs))
	for i, info := range body.Jobs {
		list[i] = info.Job
	}
	done, err := q.applyJobs(q.ctx, options, list)
	if err != nil {
		return nil, err
	}
	changes, stranded := make([]change, len(done)), q.strandedCheck(q.ctx)
	for i := range done {
		changes[i] = change{done[i], stranded(list[i])}
	}
	return listOf("changes", changes), nil
}

func apiDeleteJob(q *request) (any, error)   { return nil, q.deleteJobs(q.ctx, q.name()) }
func apiPauseJob(q *request) (any, error)    { return nil, q.pauseJobs(q.ctx, q.name()) }
func apiResumeJob(q *request) (any, error)   { return nil, q.resumeJobs(q.ctx, q.name()) }
func apiPauseGroup(q *request) (any, error)  { return nil, q.pauseGroup(q.ctx, q.name()) }
func apiResumeGroup(q *request) (any, error) { return nil, q.resumeGroup(q.ctx, q.name()) }

// apiBatch makes a call of an operation on many jobs.
func apiBatch(operation func(actor, context.Context, ...string) error) func(*request) (any, error) {
	return func(q *request) (any, error) {
		var body struct {
			Names []string `json:"names"`
		}
		if err := q.readJSON(&body); err != nil {
			return nil, err
		}
		if len(body.Names) == 0 {
			return nil, &jobs.FieldError{Field: "names", Problem: "must list at least one job"}
		}
		return nil, operation(q.actor, q.ctx, body.Names...)
	}
}

// queuedRun is a run that was asked for, and why it cannot start now, if so.
type queuedRun struct {
	jobs.Run
	Warning string `json:"warning,omitempty"`
}

func apiRunJob(q *request) (any, error) {
	var body struct {
		Params *string `json:"params"`
	}
	if err := q.readJSON(&body); err != nil {
		return nil, err
	}
	run, err := q.runJob(q.ctx, q.name(), body.Params)
	if err != nil {
		return nil, err
	}
	return queuedRun{run, q.strandedCheck(q.ctx)(jobs.Job{App: run.App, Handler: run.Handler})}, nil
}

// previewTimes is how many of a trigger's times are shown unless more are asked for.
const previewTimes = 5

func apiPreview(q *request) (any, error) {
	var trigger jobs.Trigger
	f := q.query()
	count := min(cmp.Or(f.natural("count"), previewTimes), jobs.MaxPage)
	if err := errors.Join(f.err(), q.readJSON(&trigger)); err != nil {
		return nil, err
	}
	preview, err := q.scheduler.Preview(q.ctx, trigger, count)
	preview.Times = orEmpty(preview.Times)
	return preview, err
}

func apiGroups(q *request) (any, error) {
	groups, err := q.groups(q.ctx)
	return listOf("groups", groups), err
}

func apiCalendars(q *request) (any, error) {
	calendars, err := q.scheduler.Calendars(q.ctx)
	return listOf("calendars", calendars), err
}

func apiPutCalendar(q *request) (any, error) {
	var calendar jobs.Calendar
	if err := cmp.Or(q.readJSON(&calendar), q.nameFromPath(&calendar.Name)); err != nil {
		return nil, err
	}
	return nil, q.putCalendar(q.ctx, calendar)
}

func apiDeleteCalendar(q *request) (any, error) { return nil, q.deleteCalendar(q.ctx, q.name()) }
