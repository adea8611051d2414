package pages

import (
	"fmt"
	"net/url"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/ops"
)

var jobRoutes = []route{
	{"GET /jobs", account.Viewer, jobsPage},
	{"GET /jobs/{name}", account.Viewer, jobPage},
	{"POST /jobs/{name}/pause", account.Operator, submitPause},
	{"POST /jobs/{name}/resume", account.Operator, submitResume},
	{"POST /jobs/{name}/run", account.Operator, submitRun},
	{"POST /jobs/{name}/delete", account.Operator, submitDeleteJob},
	{"POST /groups/{name}/pause", account.Operator, submitPauseGroup},
	{"POST /groups/{name}/resume", account.Operator, submitResumeGroup},
}

// How many runs a job's strip has, in a list and on the job's own page.
const (
	stripRuns     = 12
	longStripRuns = 60
)

type jobList struct {
	Filter                 *form
	Statuses, Apps, Groups []option
	Filtered               bool
	Jobs                   []ops.JobWithRuns
	Next                   string
}

func jobsPage(q *request) error {
	f := newForm(q.R.Form)
	query := f.JobQuery()
	switch f.Get("status") {
	case "failing":
		query.Failing = true
	case "paused":
		query.Paused = new(true)
	case "unpaused":
		query.Paused = new(false)
	}
	if err := f.Err(); err != nil {
		return err
	}
	page, err := q.ListJobs(q.Ctx, query)
	if err != nil {
		return err
	}
	apps, err := q.AppNames(q.Ctx)
	if err != nil {
		return err
	}
	groups, err := q.Groups(q.Ctx)
	if err != nil {
		return err
	}
	data := jobList{
		Filter:   f,
		Statuses: options("", "Any", "failing", "Failing", "paused", "Paused", "unpaused", "Not paused"),
		Apps:     optionsOf("All apps", apps),
		Groups:   optionsOf("All groups", groups),
		Filtered: query.Search+query.Group+query.After != "" || query.Apps != nil || query.Failing || query.Paused != nil,
		Next:     page.Next,
	}
	if data.Jobs, err = q.WithRuns(q.Ctx, page.Jobs, stripRuns); err != nil {
		return err
	}
	return q.show("jobs", data)
}

type jobDetail struct {
	ops.JobWithRuns
	Latest   []jobs.Run
	Other    *form  // for a run with other parameters
	Stranded string // why nothing can run the job now, if so
}

func (q *request) jobDetail() (jobDetail, error) {
	job, err := q.Job(q.Ctx, q.Name())
	if err != nil {
		return jobDetail{}, err
	}
	found, err := q.WithRuns(q.Ctx, []jobs.JobInfo{job}, longStripRuns)
	if err != nil {
		return jobDetail{}, err
	}
	runs := found[0].Runs
	data := jobDetail{JobWithRuns: found[0], Latest: runs[:min(len(runs), 10)], Other: newForm(url.Values{"params": {job.Params}})}
	data.Stranded = q.StrandedCheck(q.Ctx)(job.Job)
	return data, nil
}

func jobPage(q *request) error {
	data, err := q.jobDetail()
	if err != nil {
		return err
	}
	return q.show("job", data)
}

func submitRun(q *request) error {
	data, err := q.jobDetail()
	if err != nil {
		return err
	}
	params := data.Params
	if q.R.PostForm.Has("params") {
		data.Other = newForm(q.R.PostForm)
		params = data.Other.areaOr("params", params)
	}
	run, err := q.RunJob(q.Ctx, q.Name(), &params)
	if err != nil {
		return q.showAgain("job", data, data.Other, err)
	}
	return q.finish(nil, q.frame().RunURL(run.ID), "")
}

func submitPause(q *request) error {
	return q.finish(q.PauseJobs(q.Ctx, q.Name()), q.back(), fmt.Sprintf("Paused %s.", q.Name()))
}

func submitResume(q *request) error {
	return q.finish(q.ResumeJobs(q.Ctx, q.Name()), q.back(), fmt.Sprintf("Resumed %s.", q.Name()))
}

func submitDeleteJob(q *request) error {
	return q.finish(q.DeleteJobs(q.Ctx, q.Name()), q.url("jobs"), fmt.Sprintf("Deleted %s.", q.Name()))
}

func submitPauseGroup(q *request) error {
	return q.finish(q.PauseGroup(q.Ctx, q.Name()), q.back(), fmt.Sprintf("Paused the group %s.", q.Name()))
}

func submitResumeGroup(q *request) error {
	return q.finish(q.ResumeGroup(q.Ctx, q.Name()), q.back(), fmt.Sprintf("Resumed the group %s.", q.Name()))
}
