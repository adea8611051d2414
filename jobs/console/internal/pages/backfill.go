package pages

import (
	"errors"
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

// backfillRange reads the form. If its end is blank or has begun, as today has, the range ends now.
func (q *request) backfillRange(f *form) (from, to time.Time, err error) {
	today := q.today(f)
	from, end := f.TypedRange(today)("from", "to")
	if end.IsZero() || end.After(today) && !f.Span("to", today).Start.After(today) {
		if from.After(today) {
			f.Refuse("from", "has yet to come")
		}
		return from, today, f.Err()
	}
	return from, end.Add(-1), f.Err()
}

func (q *request) backfillEditor(f *form) (e backfillEditor, err error) {
	e.Form = f
	if e.Job, err = q.Job(q.Ctx, q.Name()); err != nil || f.Text("from") == "" {
		return e, err
	}
	// The preview's problems go to a copy, as the form has not been refused.
	previewed := newForm(f.Values)
	var times []time.Time
	from, to, err := q.backfillRange(previewed)
	if err == nil {
		times, err = q.PreviewBackfill(q.Ctx, e.Job.Name, from, to)
	}
	if err != nil && !errors.Is(err, jobs.ErrInvalid) {
		return e, err
	}
	previewed.refuseAll(err, q.today(previewed).Location())
	for name, label := range map[string]string{"from": "From", "to": "Until", "zone": "Time zone", "triggers": "This job"} {
		previewed.Input(name, label)
	}
	e.Problems, e.Count, e.First = previewed.Labeled(), len(times), times
	if len(times) > 2*shownTimes+1 {
		e.First, e.Between, e.Last = times[:shownTimes], len(times)-2*shownTimes, times[len(times)-shownTimes:]
	}
	return e, nil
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
