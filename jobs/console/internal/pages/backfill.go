package pages

import (
	"net/http"
	"net/url"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/ops"
)

var backfillRoutes = []route{
	{"GET /jobs/{name}/backfill", account.Operator, backfillPage},
	{"POST /jobs/{name}/backfill", account.Operator, submitBackfill},
	{"POST /jobs/{name}/backfill/preview", account.Operator, submitBackfillPreview},
}

// shownTimes is how many times a preview shows at each end of a long list.
const shownTimes = 6

type backfillEditor struct {
	Job  jobs.JobInfo
	Form *form

	// The preview.
	Count, Between int
	First, Last    []time.Time
	Problems       []string
}

// backfillRange reads the form. A date with no time takes in its whole day, as far as that has passed.
func (q *request) backfillRange(f *form) (from, to time.Time, err error) {
	zone := f.zone("zone")
	from, to = f.Time("from", zone), f.Time("to", zone)
	if f.Text("to") == "" {
		to = q.Now()
	} else if len(f.Text("to")) <= len(time.DateOnly) && to.Before(q.Now()) {
		to = to.AddDate(0, 0, 1).Add(-time.Millisecond)
		if to.After(q.Now()) {
			to = q.Now()
		}
	}
	return from, to, f.Err()
}

func (q *request) backfillEditor(f *form) (e backfillEditor, err error) {
	e.Form = f
	if e.Job, err = q.Job(q.Ctx, q.Name()); err != nil || f.Text("from") == "" {
		return e, err
	}
	var times []time.Time
	from, to, err := q.backfillRange(newForm(f.Values))
	if err == nil {
		times, err = q.PreviewBackfill(q.Ctx, e.Job.Name, from, to)
	}
	if err != nil {
		e.Problems = backfillProblems(q.Explain(err))
	}
	e.Count, e.First = len(times), times
	if len(times) > 2*shownTimes+1 {
		e.First, e.Between, e.Last = times[:shownTimes], len(times)-2*shownTimes, times[len(times)-shownTimes:]
	}
	return e, nil
}

func backfillProblems(failure ops.Failure) []string {
	if len(failure.Fields) == 0 {
		return []string{failure.Message}
	}
	f := newForm(nil)
	f.labels = map[string]string{"from": "From", "to": "Until", "zone": "Time zone"}
	for _, refused := range failure.Fields {
		f.Refuse(refused.Field, refused.Problem)
	}
	return f.Labeled()
}

func backfillPage(q *request) error {
	e, err := q.backfillEditor(newForm(url.Values{"zone": {q.zone().String()}}))
	if err != nil {
		return err
	}
	for _, trigger := range e.Job.Triggers {
		if trigger.Zone != "" {
			e.Form.Set("zone", trigger.Zone)
			break
		}
	}
	return q.show("backfill", e)
}

func submitBackfillPreview(q *request) error {
	e, err := q.backfillEditor(newForm(q.R.PostForm))
	if err != nil {
		return err
	}
	return q.render(http.StatusOK, "backfill", "preview", e)
}

func submitBackfill(q *request) error {
	f := newForm(q.R.PostForm)
	e, err := q.backfillEditor(f)
	if err != nil {
		return err
	}
	if f.Has("preview") {
		return q.show("backfill", e)
	}
	var count int
	from, to, err := q.backfillRange(f)
	if err == nil {
		count, err = q.Backfill(q.Ctx, e.Job.Name, from, to)
	}
	if err == nil && count == 0 {
		err = ops.Refuse(http.StatusBadRequest, "nothing was queued, as the job has no time in this range")
	}
	if err != nil {
		return q.showAgain("backfill", e, f, err)
	}
	return q.finish(nil, q.url("jobs", e.Job.Name), "Queued "+plural(count, "run")+".")
}
