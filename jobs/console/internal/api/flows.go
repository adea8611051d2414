package api

import (
	"errors"
	"time"

	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/web"
)

var flowRoutes = []route{
	{"GET /runs/{id}/flow", account.Viewer, getFlow},
	{"POST /jobs/{name}/backfill?dryRun", account.Operator, backfill},
}

func getFlow(q *request) (any, error) {
	runs, err := q.Flow(q.Ctx, q.ID)
	return listOf("runs", runs), err
}

// Backfill is the reply to a backfill.
type Backfill struct {
	Count int         `json:"count"`
	Times []time.Time `json:"times"`
}

func backfill(q *request) (any, error) {
	var body struct {
		From time.Time `json:"from"`
		To   time.Time `json:"to"`
	}
	f := q.query()
	dryRun := web.Scalar[bool](f, "dryRun")
	if err := errors.Join(f.Err(), q.readJSON(&body)); err != nil {
		return nil, err
	}
	times, err := q.PreviewBackfill(q.Ctx, q.Name(), body.From, body.To)
	reply := Backfill{Count: len(times), Times: orEmpty(times)}
	if err == nil && !dryRun {
		reply.Count, err = q.Backfill(q.Ctx, q.Name(), body.From, body.To)
	}
	return reply, err
}
