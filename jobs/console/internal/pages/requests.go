package pages

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/internal/check"
)

var requestRoutes = []route{
	{"GET /jobs/{name}/requests", account.Viewer, requestsPage},
	{"POST /jobs/{name}/requests", account.Operator, submitRequest},
	{"POST /jobs/{name}/withdraw", account.Operator, submitWithdraw},
}

type requestList struct {
	Job         jobs.JobInfo
	Page        jobs.RequestPage
	Slots       int
	Stranded    string
	Waiting     waiting
	Filter, New *form
}

// requestList is the page's data, with the given form for a new request.
func (q *request) requestList(typed *form) (requestList, error) {
	job, err := q.Job(q.Ctx, q.Name())
	if err != nil {
		return requestList{}, err
	}
	data := requestList{
		Job: job, Slots: cmp.Or(job.Concurrency, check.DefaultConcurrency), Stranded: q.StrandedCheck(q.Ctx)(job.Job),
		Filter: newForm(q.R.URL.Query()), New: typed,
	}
	q.today(typed) // so that the form names its zone
	if data.Waiting.Waiting, err = q.Waiting(q.Ctx, job.Name); err == nil && data.Filter.Err() == nil {
		data.Page, err = q.Requests(q.Ctx, jobs.RequestQuery{Job: job.Name, Key: data.Filter.Text("search"), Tenant: data.Filter.Text("tenant"), After: data.Filter.Get("after")})
	}
	return data, err
}

func requestsPage(q *request) error {
	data, err := q.requestList(newForm(url.Values{}))
	if err != nil {
		return err
	}
	if len(data.Page.Requests) == 0 && data.Filter.Get("after") != "" {
		return q.toFirstPage()
	}
	return q.show("requests", data)
}

func submitRequest(q *request) error {
	f := newForm(q.R.PostForm)
	notice, err := q.enqueue(f)
	if err == nil {
		return q.finish(nil, q.url("jobs", q.Name(), "requests"), notice)
	}
	if refused, ok := errors.AsType[*jobs.FieldError](err); ok {
		refused.Field = strings.NewReplacer("requests[0].tenant", "forTenant", "requests[0].", "").Replace(refused.Field)
	}
	data, loadErr := q.requestList(f)
	if loadErr != nil {
		return loadErr
	}
	return q.showAgain("requests", data, f, err)
}

// enqueue stores the request in a form, and says what became of it and of any that waited under its key.
// The form's tenant is called forTenant, since the page also has a filter called tenant.
func (q *request) enqueue(f *form) (notice string, _ error) {
	asked := jobs.Request{
		Key: f.Text("key"), Tenant: f.Text("forTenant"), KeepFirst: f.Checked("keepFirst", "true"),
		Params: f.area("params"), At: f.Span("at", q.today(f)).Start,
	}
	if err := f.Err(); err != nil {
		return "", err
	}
	earlier, err := q.WaitingRequest(q.Ctx, q.Name(), asked.Key)
	if err != nil {
		return "", err
	}
	clock := q.frame().Clock
	notice = "Enqueued a request for now."
	if !asked.At.IsZero() {
		notice = fmt.Sprintf("Enqueued a request for %s.", clock(asked.At))
	}
	switch {
	case earlier != nil && asked.KeepFirst:
		notice = fmt.Sprintf("Nothing was enqueued: a request with this key waits for %s, and stays.", clock(earlier.At))
	case earlier != nil:
		notice += fmt.Sprintf(" It replaces the one with the same key that waited for %s.", clock(earlier.At))
	}
	return notice, q.Enqueue(q.Ctx, q.Name(), asked)
}

func submitWithdraw(q *request) error {
	withdrawn, err := q.Withdraw(q.Ctx, q.Name(), q.R.URL.Query()["key"]...)
	if withdrawn == 0 {
		return q.finish(err, q.back(), "That request was no longer waiting: it has started, or was withdrawn.")
	}
	return q.finish(err, q.back(), "Withdrew the request.")
}
