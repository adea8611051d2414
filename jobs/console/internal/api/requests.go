package api

import (
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
)

var requestRoutes = []route{
	{"GET /jobs/{name}/requests?key&after&limit", account.Viewer, listRequests},
	{"POST /jobs/{name}/requests", account.Operator, enqueue},
	{"POST /jobs/{name}/withdraw", account.Operator, withdraw},
}

func listRequests(q *request) (any, error) {
	f := q.query()
	query := jobs.RequestQuery{Job: q.Name(), Key: f.Get("key"), After: f.Get("after"), Limit: f.Natural("limit")}
	if err := f.Err(); err != nil {
		return nil, err
	}
	page, err := q.Requests(q.Ctx, query)
	page.Requests = orEmpty(page.Requests)
	return page, err
}

func enqueue(q *request) (any, error) {
	var body struct {
		Requests []jobs.Request `json:"requests"`
	}
	if err := q.readJSON(&body); err != nil {
		return nil, err
	}
	return nil, q.Enqueue(q.Ctx, q.Name(), body.Requests...)
}

func withdraw(q *request) (any, error) {
	var body struct {
		Keys []string `json:"keys"`
	}
	if err := q.readJSON(&body); err != nil {
		return nil, err
	}
	withdrawn, err := q.Withdraw(q.Ctx, q.Name(), body.Keys...)
	return map[string]int{"withdrawn": withdrawn}, err
}
