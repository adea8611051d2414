package api

import "github.com/punctual/punctual/jobs/console/internal/account"

var auditRoutes = []route{
	{"GET /audit?after&limit", account.Admin, listAudit},
}

func listAudit(q *request) (any, error) {
	f := q.query()
	limit := f.Natural("limit")
	if err := f.Err(); err != nil {
		return nil, err
	}
	return q.Audit(q.Ctx, f.Get("after"), limit)
}
