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
	{"POST /pauses/{name}/undo", account.Operator, submitUndoPause},
	{"POST /pauses/{name}/dismiss", account.Operator, submitDismissPause},
	{"POST /groups/{name}/pause", account.Operator, submitPauseGroup},
	{"POST /groups/{name}/resume", account.Operator, submitResumeGroup},
}

func controlOne(control ops.Control) func(*request) error {
	return func(q *request) error {
		selected, err := q.JobsNamed(q.Ctx, q.Name())
		if err != nil {
			return err
		}
		next := q.back()
		if control == ops.Delete {
			next = q.url("jobs")
		}
		changed, err := q.Control(q.Ctx, control, selected)
		return q.finish(err, next, controlNotice(control, selected, changed))
	}
}

func controlSelection(control ops.Control) func(*request) error {
	return func(q *request) error {
		selected, err := q.selection()
		if err != nil {
			return err
		}
		if len(selected) == 0 {
			return ops.Refuse(http.StatusBadRequest, "no job is selected, or those that were have been deleted")
		}
		changed, err := q.Control(q.Ctx, control, selected)
		if control == ops.Pause && len(changed) > 0 {
			err = q.RememberPause(q.Ctx, changed)
		}
		return q.finish(err, q.back(), controlNotice(control, selected, changed))
	}
}

// selection returns the jobs that are ticked, or all that the list's filters
// select. For those, the form says how many the page showed, and they must still be as many.
func (q *request) selection() ([]jobs.JobInfo, error) {
	f := newForm(q.R.PostForm)
	if !f.Has("all") {
		return q.JobsAmong(q.Ctx, f.All("job"))
	}
	filters := newForm(q.R.URL.Query())
	query, shown := filters.jobQuery(), f.Natural("all")
	if err := filters.Err(); err != nil {
		return nil, err
	}
	matching, err := q.JobsMatching(q.Ctx, query)
	if err == nil && len(matching) != shown {
		err = ops.Refuse(http.StatusConflict, fmt.Sprintf("nothing was done, as the list now has %s and not %d. Look at it again", plural(len(matching), "job"), shown))
	}
	return matching, err
}

// controlNotice says what a control did and did not do.
func controlNotice(control ops.Control, selected []jobs.JobInfo, changed []string) (notice string) {
	switch {
	case len(changed) == 1:
		notice = fmt.Sprintf("%s %s.", capital(string(control)), changed[0])
	case len(changed) > 1:
		notice = fmt.Sprintf("%s %s.", capital(string(control)), plural(len(changed), "job"))
	default:
		notice = fmt.Sprintf("Nothing changed: %s had been %s already.", whichJobs(selected), control)
	}
	if left := len(selected) - len(changed); left > 0 && len(changed) > 0 {
		notice += fmt.Sprintf(" %s had been %s already.", plural(left, "other"), control)
	}
	held := slices.DeleteFunc(slices.Clone(selected), func(job jobs.JobInfo) bool { return !job.GroupPaused })
	switch {
	case control != ops.Resume || len(held) == 0:
	case len(held) == 1:
		notice += fmt.Sprintf(" But %s stays paused with its group, %s.", held[0].Name, held[0].Group)
	default:
		notice += fmt.Sprintf(" But %s stay paused with their groups.", whichJobs(held))
	}
	return notice
}

func whichJobs(list []jobs.JobInfo) string {
	if len(list) == 1 {
		return list[0].Name
	}
	return plural(len(list), "job")
}

func submitUndoPause(q *request) error {
	held, err := q.HeldByPause(q.Ctx, q.Name())
	if err != nil {
		return err
	}
	resumed, err := q.Control(q.Ctx, ops.Resume, held)
	if err != nil {
		return err
	}
	notice := controlNotice(ops.Resume, held, resumed)
	if len(held) == 0 {
		notice = "Nothing changed: each of its jobs has been resumed or deleted since."
	}
	return q.finish(q.ForgetPause(q.Ctx, q.Name()), q.back(), notice)
}

func submitDismissPause(q *request) error {
	return q.finish(q.ForgetPause(q.Ctx, q.Name()), q.back(), "")
}

func submitPauseGroup(q *request) error {
	return q.finish(q.PauseGroup(q.Ctx, q.Name()), q.back(), fmt.Sprintf("Paused the group %s.", q.Name()))
}

func submitResumeGroup(q *request) error {
	return q.finish(q.ResumeGroup(q.Ctx, q.Name()), q.back(), fmt.Sprintf("Resumed the group %s.", q.Name()))
}
