package console

import (
	"cmp"
	"time"

	"github.com/punctual/punctual/jobs"
)

func apiListRuns(q *request) (any, error) {
	f := q.query()
	query := f.runQuery(nil)
	if err := f.err(); err != nil {
		return nil, err
	}
	page, err := q.listRuns(q.ctx, query)
	page.Runs = orEmpty(page.Runs)
	return page, err
}

func apiGetRun(q *request) (any, error) { return q.run(q.ctx, q.id) }
func apiRerun(q *request) (any, error)  { return q.rerun(q.ctx, q.id) }

func apiCancelRun(q *request) (any, error) { return nil, q.cancelRun(q.ctx, q.id) }

func apiAttempts(q *request) (any, error) {
	attempts, err := q.attempts(q.ctx, q.id)
	return listOf("attempts", attempts), err
}

func apiCounts(q *request) (any, error) {
	f := q.query()
	if err := f.err(); err != nil {
		return nil, err
	}
	return q.counts(q.ctx, f.all("app"))
}

func apiStats(q *request) (any, error) {
	f := q.query()
	to := cmp.Or(f.time("to", nil), q.scheduler.Now())
	query := jobs.StatsQuery{
		Apps: f.all("app"),
		From: cmp.Or(f.time("from", nil), to.Add(-24*time.Hour)),
		To:   to,
		Step: cmp.Or(time.Duration(scalar[jobs.Duration](f, "step")), time.Hour),
	}
	if err := f.err(); err != nil {
		return nil, err
	}
	buckets, err := q.stats(q.ctx, query)
	return listOf("buckets", buckets), err
}

func apiUpcoming(q *request) (any, error) {
	f := q.query()
	limit := f.natural("limit")
	if err := f.err(); err != nil {
		return nil, err
	}
	list, err := q.upcoming(q.ctx, f.all("app"), limit)
	return listOf("jobs", list), err
}

func apiNodes(q *request) (any, error) {
	nodes, err := q.nodes(q.ctx)
	for i := range nodes {
		nodes[i].Handlers = orEmpty(nodes[i].Handlers)
	}
	return listOf("nodes", nodes), err
}
