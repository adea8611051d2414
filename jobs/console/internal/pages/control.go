package pages

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/ops"
)

var controlRoutes = []route{
	{"POST /jobs/{name}/pause", account.Operator, controlOne(ops.Pause)},
	{"POST /jobs/{name}/resume", account.Operator, controlOne(ops.Resume)},
	{"POST /jobs/{name}/delete", account.Operator, controlOne(ops.Delete)},
	{"POST /selection/pause", account.Operator, controlSelection(ops.Pause)},
	{"POST /selection/resume", account.Operator, controlSelection(ops.Resume)},
	{"POST /selection/delete", account.Operator, controlSelection(ops.Delete)},
	{"POST /groups/{name}/pause", account.Operator, submitPauseGroup},
	{"POST /groups/{name}/resume", account.Operator, submitResumeGroup},
}

func controlOne(control ops.Control) func(*request) error {
	return func(q *request) error {
		job, err := q.Job(q.Ctx, q.Name())
		if err != nil {
			return err
		}
		next := q.back()
		if control == ops.Delete {
			next = q.url("jobs")
		}
		return q.control(control, []jobs.JobInfo{job}, next)
	}
}

// controlSelection takes the jobs that are ticked, or all that the list's filters select.
func controlSelection(control ops.Control) func(*request) error {
	return func(q *request) error {
		selected, err := q.selection()
		if err != nil {
			return err
		}
		if len(selected) == 0 {
			return ops.Refuse(http.StatusBadRequest, "no job is selected")
		}
		return q.control(control, selected, q.back())
	}
}

func (q *request) selection() ([]jobs.JobInfo, error) {
	if !q.R.PostForm.Has("all") {
		return q.JobsNamed(q.Ctx, q.R.PostForm["job"]...)
	}
	filters := newForm(q.R.URL.Query())
	query := filters.jobQuery()
	if err := filters.Err(); err != nil {
		return nil, err
	}
	return q.JobsMatching(q.Ctx, query)
}

// control changes jobs, and says what that did and did not do.
func (q *request) control(control ops.Control, selected []jobs.JobInfo, next string) error {
	changed, err := q.Control(q.Ctx, control, selected)
	var notice string
	switch {
	case len(changed) == 1:
		notice = fmt.Sprintf("%s %s.", capital(string(control)), changed[0])
	case len(changed) > 1:
		notice = fmt.Sprintf("%s %s.", capital(string(control)), plural(len(changed), "job"))
	default:
		notice = fmt.Sprintf("Nothing changed: %s had been %s already.", whichJobs(selected), control)
	}
	held := slices.DeleteFunc(selected, func(job jobs.JobInfo) bool { return !job.GroupPaused })
	switch {
	case control != ops.Resume || len(held) == 0:
	case len(held) == 1:
		notice += fmt.Sprintf(" But %s stays paused with its group, %s.", held[0].Name, held[0].Group)
	default:
		notice += fmt.Sprintf(" But %s stay paused with their groups.", whichJobs(held))
	}
	return q.finish(err, next, notice)
}

func whichJobs(list []jobs.JobInfo) string {
	if len(list) == 1 {
		return list[0].Name
	}
	return plural(len(list), "job")
}

func submitPauseGroup(q *request) error {
	return q.finish(q.PauseGroup(q.Ctx, q.Name()), q.back(), fmt.Sprintf("Paused the group %s.", q.Name()))
}

func submitResumeGroup(q *request) error {
	return q.finish(q.ResumeGroup(q.Ctx, q.Name()), q.back(), fmt.Sprintf("Resumed the group %s.", q.Name()))
}
