package console

import (
	"fmt"
	"net/url"

	"github.com/punctual/punctual/jobs"
)

// How many runs a job's strip has, in a list and on the job's own page.
const (
	stripRuns     = 12
	longStripRuns = 60
)

type jobList struct {
	Filter                 *form
	Statuses, Apps, Groups []option
	Filtered               bool
	Jobs                   []jobWithRuns
	Next                   string
}

func jobsPage(q *request) error {
	f := newForm(q.r.Form)
	query := f.jobQuery()
	switch f.Get("status") {
	case "failing":
		query.Failing = true
	case "paused":
		query.Paused = new(true)
	case "unpaused":
		query.Paused = new(false)
	}
	if err := f.err(); err != nil {
		return err
	}
	page, err := q.listJobs(q.ctx, query)
	if err != nil {
		return err
	}
	apps, err := q.appNames(q.ctx)
	if err != nil {
		return err
	}
	groups, err := q.groups(q.ctx)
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
	if data.Jobs, err = q.withRuns(q.ctx, page.Jobs, stripRuns); err != nil {
		return err
	}
	return q.show("jobs", data)
}

type jobDetail struct {
	jobWithRuns
	Latest   []jobs.Run
	Other    *form  // for a run with other parameters
	Stranded string // why nothing can run the job now, if so
}

func (q *request) jobDetail() (jobDetail, error) {
	job, err := q.job(q.ctx, q.name())
	if err != nil {
		return jobDetail{}, err
	}
	found, err := q.withRuns(q.ctx, []jobs.JobInfo{job}, longStripRuns)
	if err != nil {
		return jobDetail{}, err
	}
	runs := found[0].Runs
	data := jobDetail{jobWithRuns: found[0], Latest: runs[:min(len(runs), 10)], Other: newForm(url.Values{"params": {job.Params}})}
	data.Stranded = q.strandedCheck(q.ctx)(job.Job)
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
	if q.r.PostForm.Has("params") {
		data.Other = newForm(q.r.PostForm)
		params = data.Other.areaOr("params", params)
	}
	run, err := q.runJob(q.ctx, q.name(), &params)
	if err != nil {
		return q.showAgain("job", data, data.Other, err)
	}
	return q.finish(nil, q.frame().RunURL(run.ID), "")
}

func submitPause(q *request) error {
	return q.finish(q.pauseJobs(q.ctx, q.name()), q.back(), fmt.Sprintf("Paused %s.", q.name()))
}

func submitResume(q *request) error {
	return q.finish(q.resumeJobs(q.ctx, q.name()), q.back(), fmt.Sprintf("Resumed %s.", q.name()))
}

func submitDeleteJob(q *request) error {
	return q.finish(q.deleteJobs(q.ctx, q.name()), q.url("jobs"), fmt.Sprintf("Deleted %s.", q.name()))
}

func submitPauseGroup(q *request) error {
	return q.finish(q.pauseGroup(q.ctx, q.name()), q.back(), fmt.Sprintf("Paused the group %s.", q.name()))
}

func submitResumeGroup(q *request) error {
	return q.finish(q.resumeGroup(q.ctx, q.name()), q.back(), fmt.Sprintf("Resumed the group %s.", q.name()))
}
