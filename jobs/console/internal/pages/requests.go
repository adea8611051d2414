package pages

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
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
	Filter, New *form
}

// requestList is the page's data, with the given form for a new request.
func (q *request) requestList(typed *form) (requestList, error) {
	job, err := q.Job(q.Ctx, q.Name())
	if err != nil {
		return requestList{}, err
	}
	data := requestList{
		Job: job, Slots: cmp.Or(job.Concurrency, jobs.DefaultConcurrency), Stranded: q.StrandedCheck(q.Ctx)(job.Job),
		Filter: newForm(q.R.URL.Query()), New: typed,
	}
	q.today(typed) // so that the form names its zone
	if data.Filter.Err() == nil {
		data.Page, err = q.Requests(q.Ctx, jobs.RequestQuery{Job: job.Name, Key: data.Filter.Text("search"), After: data.Filter.Get("after")})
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
	asked := jobs.Request{Key: f.Text("key"), Params: f.area("params"), At: f.Span("at", q.today(f)).Start}
	err := f.Err()
	var replaced *jobs.Request
	if err == nil {
		replaced, err = q.WaitingRequest(q.Ctx, q.Name(), asked.Key)
	}
	if err == nil {
		err = q.Enqueue(q.Ctx, q.Name(), asked)
	}
	if err == nil {
		when := "now"
		if !asked.At.IsZero() {
			when = q.frame().Clock(asked.At)
		}
		if replaced != nil {
			q.remark = fmt.Sprintf("It replaces the one with the same key that waited for %s.", q.frame().Clock(replaced.At))
		}
		return q.finish(nil, q.url("jobs", q.Name(), "requests"), fmt.Sprintf("Enqueued a request for %s.", when))
	}
	if refused, ok := errors.AsType[*jobs.FieldError](err); ok {
		refused.Field = strings.TrimPrefix(refused.Field, "requests[0].")
	}
	data, loadErr := q.requestList(f)
	if loadErr != nil {
		return loadErr
	}
	return q.showAgain("requests", data, f, err)
}

func submitWithdraw(q *request) error {
	withdrawn, err := q.Withdraw(q.Ctx, q.Name(), q.R.URL.Query()["key"]...)
	if withdrawn == 0 {
		return q.finish(err, q.back(), "That request was no longer waiting: it has started, or was withdrawn.")
	}
	return q.finish(err, q.back(), "Withdrew the request.")
}
