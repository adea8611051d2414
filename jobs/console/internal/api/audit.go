package api

import "github.com/punctual/punctual/jobs/console/internal/account"

var auditRoutes = []route{
	{"GET /audit?user&job&search&from&to&after&limit", account.Admin, listAudit},
	{"GET /jobs/{name}/changes?after&limit", account.Viewer, listJobChanges},
}

func listAudit(q *request) (any, error) {
	f := q.query()
	query := f.AuditQuery(f.ExactRange)
	if err := f.Err(); err != nil {
		return nil, err
	}
	return q.Audit(q.Ctx, query)
}

func listJobChanges(q *request) (any, error) {
	f := q.query()
	limit := f.Natural("limit")
	if err := f.Err(); err != nil {
		return nil, err
	}
	job, err := q.Job(q.Ctx, q.Name())
	if err != nil {
		return nil, err
	}
	return q.JobChanges(q.Ctx, job, f.Get("after"), limit)
}
