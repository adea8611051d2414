package api

import (
	"cmp"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/web"
)

// runFilters are the parameters that select runs.
const runFilters = "job&app&tenant&state&from&to&endedFrom&endedTo"

var runRoutes = []route{
	{"GET /runs?" + runFilters + "&notRerun&after&limit", account.Viewer, listRuns},
	{"GET /runs/{id}", account.Viewer, getRun},
	{"GET /runs/{id}/attempts", account.Viewer, listAttempts},
	{"POST /runs/{id}/cancel", account.Operator, cancelRun},
	{"POST /runs/{id}/rerun", account.Operator, rerun},
	{"GET /counts?app", account.Viewer, getCounts},
	{"GET /stats?app&from&to&step", account.Viewer, getStats},
	{"GET /upcoming?app&limit", account.Viewer, listUpcoming},
	{"GET /nodes", account.Viewer, listNodes},
}

func listRuns(q *request) (any, error) {
	f := q.query()
	query := f.RunQuery(f.ExactRange)
	if err := f.Err(); err != nil {
		return nil, err
	}
	page, err := q.ListRuns(q.Ctx, query)
	page.Runs = orEmpty(page.Runs)
	return page, err
}

func getRun(q *request) (any, error) { return q.Run(q.Ctx, q.ID) }
func rerun(q *request) (any, error)  { return q.Rerun(q.Ctx, q.ID) }

func cancelRun(q *request) (any, error) { return nil, q.CancelRun(q.Ctx, q.ID) }

func listAttempts(q *request) (any, error) {
	attempts, err := q.Attempts(q.Ctx, q.ID)
	return listOf("attempts", attempts), err
}

func getCounts(q *request) (any, error) {
	f := q.query()
	if err := f.Err(); err != nil {
		return nil, err
	}
	return q.Counts(q.Ctx, f.All("app"))
}

func getStats(q *request) (any, error) {
	f := q.query()
	from, to := f.ExactRange("from", "to")
	to = cmp.Or(to, q.Now())
	query := jobs.StatsQuery{
		Apps: f.All("app"),
		From: cmp.Or(from, to.Add(-24*time.Hour)),
		To:   to,
		Step: cmp.Or(time.Duration(web.Scalar[jobs.Duration](f, "step")), time.Hour),
	}
	if err := f.Err(); err != nil {
		return nil, err
	}
	buckets, err := q.Stats(q.Ctx, query)
	return listOf("buckets", buckets), err
}

func listUpcoming(q *request) (any, error) {
	f := q.query()
	limit := f.Natural("limit")
	if err := f.Err(); err != nil {
		return nil, err
	}
	list, err := q.Upcoming(q.Ctx, f.All("app"), limit)
	return listOf("jobs", list), err
}

func listNodes(q *request) (any, error) {
	nodes, err := q.Nodes(q.Ctx)
	for i := range nodes {
		nodes[i].Handlers = orEmpty(nodes[i].Handlers)
	}
	return listOf("nodes", nodes), err
}
