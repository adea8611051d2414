package pages

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/ops"
	"github.com/punctual/punctual/jobs/console/internal/web"
)

var runRoutes = []route{
	{"GET /runs", account.Viewer, runsPage},
	{"GET /runs/{id}", account.Viewer, runPage},
	{"POST /runs/{id}/cancel", account.Operator, submitCancel},
	{"POST /runs/{id}/rerun", account.Operator, submitRerun},
}

// offeredJobs is how many jobs the list offers, if its filter may mean several.
const offeredJobs = 20

type runList struct {
	jobs.RunPage
	Filter                  *form
	States, Apps, Times     []option
	ByEnd                   bool // the range is of when runs ended, and not of their planned times
	Filtered                bool
	MayBeOpen, MayHaveEnded bool     // what the filters can select, and so whether to offer a cancel or a rerun of all
	JobsMeant               []string // by what was typed for the job, unless that is a whole name
}

// runQuery reads the filters of the list of runs. Part of a job's name will do if
// only one job has it. meant lists the jobs that such a part fits.
func (q *request) runQuery(f *form) (query jobs.RunQuery, meant []string, err error) {
	query = f.RunQuery(f.TypedRange(q.today(f)))
	if f.Get("time") == "ended" {
		query.From, query.To, query.EndedFrom, query.EndedTo = time.Time{}, time.Time{}, query.From, query.To
	}
	if query.Job == "" || f.Err() != nil {
		return query, nil, nil
	}
	meant, err = q.JobsMeant(q.Ctx, query.Job, offeredJobs)
	if slices.Contains(meant, query.Job) {
		return query, nil, err
	}
	if len(meant) == 1 {
		query.Job = meant[0]
	}
	return query, meant, err
}

func runsPage(q *request) error {
	f := newForm(q.R.Form)
	query, meant, err := q.runQuery(f)
	if err != nil {
		return err
	}
	apps, err := q.AppNames(q.Ctx)
	if err != nil {
		return err
	}
	data := runList{
		Filter:    f,
		States:    options("", "Any", "running,retrying", "In progress"),
		Apps:      optionsOf("All apps", apps),
		Filtered:  ops.FiltersRuns(query) || query.NotRerun,
		Times:     options("", "Planned", "ended", "Ended"),
		ByEnd:     f.Get("time") == "ended",
		JobsMeant: meant,
	}
	for _, state := range jobs.States() {
		data.States = append(data.States, option{string(state), capital(string(state))})
		if query.States == nil || slices.Contains(query.States, state) {
			data.MayBeOpen, data.MayHaveEnded = data.MayBeOpen || state.Open(), data.MayHaveEnded || !state.Open()
		}
	}
	if f.Err() != nil {
		return q.show("runs", data)
	}
	if data.RunPage, err = q.ListRuns(q.Ctx, query); err != nil {
		return err
	}
	if len(data.Runs) == 0 && query.After != "" {
		return q.toFirstPage()
	}
	return q.show("runs", data)
}

type runDetail struct {
	jobs.Run
	Late      time.Duration
	Attempts  []jobs.Attempt
	JobExists bool
	Stranded  string        // why nothing can start the run now, if so
	Waiting   waiting       // why it has not started, if it is queued
	Rerun     *jobs.Run     // that repeats it, if any
	Log       *jobs.Attempt // whose log is shown, if any has one
	Picture   *picture      // of its flow, if it is in one
}

func runPage(q *request) error {
	run, err := q.Run(q.Ctx, q.ID)
	if err != nil {
		return err
	}
	data := runDetail{Run: run, Late: run.Started.Sub(run.Due)}
	if data.Attempts, err = q.Attempts(q.Ctx, q.ID); err != nil {
		return err
	}
	job, err := q.Job(q.Ctx, run.Job)
	if err != nil && !errors.Is(err, jobs.ErrNotFound) {
		return err
	}
	data.JobExists = err == nil && ops.IsRunOf(run, job)
	if data.JobExists && (run.State == jobs.Queued || run.Unserved) {
		data.Stranded = q.StrandedCheck(q.Ctx)(job.Job)
	}
	if data.JobExists && run.State == jobs.Queued && data.Stranded == "" {
		if data.Waiting.Waiting, err = q.Waiting(q.Ctx, job.Name); err != nil {
			return err
		}
	}
	if run.RerunAs != 0 {
		if rerun, err := q.Run(q.Ctx, run.RerunAs); err == nil { // it may be of an app that the user does not see
			data.Rerun = &rerun
		}
	}
	if attempt, ok := ops.LogAttempt(data.Attempts, web.Scalar[int64](newForm(q.R.Form).Form, "attempt")); ok && q.HasCenter() {
		data.Log = &attempt
	}
	steps, err := q.StepsOfRun(q.Ctx, run)
	if err != nil {
		return err
	}
	data.Picture = drawFlow(steps, run.Job, true)
	return q.show("run", data)
}

func submitCancel(q *request) error {
	err, notice := q.CancelRun(q.Ctx, q.ID), fmt.Sprintf("Asked run %d to stop.", q.ID)
	if errors.Is(err, jobs.ErrEnded) {
		err, notice = nil, fmt.Sprintf("Run %d had already ended.", q.ID)
	}
	return q.finish(err, q.back(), notice)
}

func submitRerun(q *request) error {
	run, err := q.Rerun(q.Ctx, q.ID)
	notice := ""
	if run.ID == q.ID {
		notice = "The next attempt is due now."
	}
	return q.finish(err, q.frame().RunURL(run.ID), notice)
}
