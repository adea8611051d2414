package api

import (
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
)

var requestRoutes = []route{
	{"GET /jobs/{name}/requests?key&tenant&after&limit", account.Viewer, listRequests},
	{"GET /jobs/{name}/waiting", account.Viewer, getWaiting},
	{"POST /jobs/{name}/requests", account.Operator, enqueue},
	{"POST /jobs/{name}/withdraw", account.Operator, withdraw},
}

func listRequests(q *request) (any, error) {
	f := q.query()
	query := jobs.RequestQuery{Job: q.Name(), Key: f.Get("key"), Tenant: f.Text("tenant"), After: f.Get("after"), Limit: f.Natural("limit")}
	if err := f.Err(); err != nil {
		return nil, err
	}
	page, err := q.Requests(q.Ctx, query)
	page.Requests = orEmpty(page.Requests)
	return page, err
}

func getWaiting(q *request) (any, error) {
	waiting, err := q.Waiting(q.Ctx, q.Name())
	waiting.Tenants = orEmpty(waiting.Tenants)
	return waiting, err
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
