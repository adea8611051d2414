package api

import (
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/web"
)

var workerRoutes = []route{
	{"GET /runs/{id}/log?attempt&from", account.Viewer, getLog},
	{"GET /apps", account.Viewer, listApps},
	{"PUT /apps/{name}", account.Admin, putApp},
	{"DELETE /apps/{name}", account.Admin, deleteApp},
	{"POST /apps/{name}/token", account.Admin, rotateToken},
}

func listApps(q *request) (any, error) {
	apps, err := q.Apps(q.Ctx)
	for i := range apps {
		apps[i].Workers = orEmpty(apps[i].Workers)
	}
	return listOf("apps", apps), err
}

func putApp(q *request) (any, error) {
	var body struct {
		Addresses []string `json:"addresses"`
	}
	if err := q.readJSON(&body); err != nil {
		return nil, err
	}
	return nil, q.PutApp(q.Ctx, q.Name(), body.Addresses)
}

func deleteApp(q *request) (any, error) { return nil, q.DeleteApp(q.Ctx, q.Name()) }

func rotateToken(q *request) (any, error) {
	token, err := q.RotateToken(q.Ctx, q.Name())
	return map[string]string{"token": token}, err
}

func getLog(q *request) (any, error) {
	f := q.query()
	attempt, from := web.Scalar[int64](f, "attempt"), f.Natural("from")
	if err := f.Err(); err != nil {
		return nil, err
	}
	page, err := q.Log(q.Ctx, q.ID, attempt, from)
	page.Lines = orEmpty(page.Lines)
	return page, err
}
