package console

import (
	"errors"
	"fmt"
	"time"

	"github.com/punctual/punctual/jobs"
)

type runList struct {
	jobs.RunPage
	Filter       *form
	States, Apps []option
	Filtered     bool
}

func runsPage(q *request) error {
	f := newForm(q.r.Form)
	query := f.runQuery(q.zone())
	apps, err := q.appNames(q.ctx)
	if err != nil {
		return err
	}
	data := runList{
		Filter:   f,
		States:   options("", "Any", "running,retrying", "In progress"),
		Apps:     optionsOf("All apps", apps),
		Filtered: query.Job+query.After != "" || query.Apps != nil || query.States != nil || !query.From.IsZero() || !query.To.IsZero(),
	}
	for _, state := range jobs.States() {
		data.States = append(data.States, option{string(state), capital(string(state))})
	}
	if f.err() != nil {
		return q.show("runs", data)
	}
	if data.RunPage, err = q.listRuns(q.ctx, query); err != nil {
		return err
	}
	return q.show("runs", data)
}

type runDetail struct {
	jobs.Run
	Late      time.Duration
	Attempts  []jobs.Attempt
	JobExists bool
	Log       *jobs.Attempt // whose log is shown, if any has one
}

func runPage(q *request) error {
	run, err := q.run(q.ctx, q.id)
	if err != nil {
		return err
	}
	data := runDetail{Run: run, Late: run.Started.Sub(run.Planned)}
	if data.Attempts, err = q.attempts(q.ctx, q.id); err != nil {
		return err
	}
	if _, err = q.job(q.ctx, run.Job); err != nil && !errors.Is(err, jobs.ErrNotFound) {
		return err
	}
	data.JobExists = err == nil
	if attempt, ok := logAttempt(data.Attempts, scalar[int64](newForm(q.r.Form), "attempt")); ok && q.center != nil {
		data.Log = &attempt
	}
	return q.show("run", data)
}

func submitCancel(q *request) error {
	err, notice := q.cancelRun(q.ctx, q.id), fmt.Sprintf("Asked run %d to stop.", q.id)
	if errors.Is(err, jobs.ErrEnded) {
		err, notice = nil, fmt.Sprintf("Run %d had already ended.", q.id)
	}
	return q.finish(err, q.back(), notice)
}

func submitRerun(q *request) error {
	run, err := q.rerun(q.ctx, q.id)
	return q.finish(err, q.frame().RunURL(run.ID), "")
}
