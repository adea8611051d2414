package pages

import (
	"net/url"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/ops"
)

var jobRoutes = []route{
	{"GET /jobs", account.Viewer, jobsPage},
	{"GET /jobs/{name}", account.Viewer, jobPage},
	{"POST /jobs/{name}/run", account.Operator, submitRun},
}

// How many runs a job's strip has, in a list and on the job's own page.
const (
	stripRuns     = 12
	longStripRuns = 60
)

// How many of a job's changes its page shows, and in how many it looks for who paused it.
const (
	shownChanges  = 8
	pauseLookBack = 200
)

// shownUnderWay is how many of the runs in progress a job's page names.
const shownUnderWay = 3

type jobList struct {
	Filter                 *form
	Statuses, Apps, Groups []option
	Filtered               bool
	Jobs                   []ops.JobWithRuns
	Next                   string
	Count                  int                  // on all pages
	Pauses                 []ops.SelectionPause // that the user can undo
}

// jobQuery reads the filters of the list of jobs.
func (f *form) jobQuery() jobs.JobQuery {
	query := f.JobQuery()
	switch f.Get("status") {
	case "failing":
		query.Failing = true
	case "paused":
		query.Paused = new(true)
	case "ended":
		query.Ended = true
	case "unpaused":
		query.Paused = new(false)
	}
	return query
}

func jobsPage(q *request) error {
	f := newForm(q.R.Form)
	query := f.jobQuery()
	if err := f.Err(); err != nil {
		return err
	}
	page, err := q.ListJobs(q.Ctx, query)
	if err != nil {
		return err
	}
	if len(page.Jobs) == 0 && query.After != "" {
		return q.toFirstPage()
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
		Statuses: options("", "Any", "failing", "Failing", "paused", "Paused", "unpaused", "Not paused", "ended", "No time left"),
		Apps:     optionsOf("All apps", apps),
		Groups:   optionsOf("All groups", groups),
		Filtered: ops.Filters(query) || query.After != "",
		Next:     page.Next,
	}
	if data.Count, err = q.countJobs(query, page); err != nil {
		return err
	}
	if data.Jobs, err = q.WithRuns(q.Ctx, page.Jobs, stripRuns); err != nil {
		return err
	}
	if data.Pauses, err = q.Pauses(q.Ctx); err != nil {
		return err
	}
	return q.show("jobs", data)
}

// countJobs counts the jobs on all pages of a list. For the first page it counts
// only those after it, so that a slow search does not look at the same jobs twice.
func (q *request) countJobs(query jobs.JobQuery, page jobs.JobPage) (int, error) {
	if query.After != "" {
		query.After = ""
		return q.CountJobs(q.Ctx, query)
	}
	if page.Next == "" {
		return len(page.Jobs), nil
	}
	query.After = page.Next
	rest, err := q.CountJobs(q.Ctx, query)
	return len(page.Jobs) + rest, err
}

type jobDetail struct {
	ops.JobWithRuns
	UnderWay                jobs.RunPage // the first few that are running or between two attempts
	Waiting                 waiting
	Latest                  []jobs.Run
	Other                   *form            // for a run with other parameters
	Changes                 []ops.AuditEntry // the latest first
	PausedBy, GroupPausedBy *ops.AuditEntry  // nil if the trail does not say
	Picture                 *picture         // of its flow, if it is in one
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
	changes, err := q.JobChanges(q.Ctx, job, "", pauseLookBack)
	if err != nil {
		return jobDetail{}, err
	}
	data.Changes = changes.Entries[:min(len(changes.Entries), shownChanges)]
	data.PausedBy, data.GroupPausedBy = changes.LastPause(), changes.LastGroupPause()
	underWay := jobs.RunQuery{Job: job.Name, States: []jobs.State{jobs.Running, jobs.Retrying}, Limit: shownUnderWay}
	if data.UnderWay, err = q.ListRuns(q.Ctx, underWay); err != nil {
		return jobDetail{}, err
	}
	if data.Waiting.Waiting, err = q.Waiting(q.Ctx, job.Name); err != nil {
		return jobDetail{}, err
	}
	steps, err := q.StepsOfJob(q.Ctx, job)
	data.Picture = drawFlow(steps, job.Name, false)
	return data, err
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
	var params *string // nil means the job's own
	if q.R.PostForm.Has("params") {
		data.Other = newForm(q.R.PostForm)
		params = new(data.Other.areaOr("params", data.Params))
	}
	run, err := q.RunJob(q.Ctx, q.Name(), params)
	if err != nil && q.R.PostForm.Has("params") {
		return q.showAgain("job", data, data.Other, err)
	}
	return q.finish(err, q.frame().RunURL(run.ID), "")
}
