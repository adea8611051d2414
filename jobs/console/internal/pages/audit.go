package pages

import "github.com/punctual/punctual/jobs/console/internal/account"

var auditRoutes = []route{
	{"GET /audit", account.Admin, auditPage},
}

func auditPage(q *request) error {
	trail, err := q.Audit(q.Ctx, q.R.Form.Get("after"), 0)
	if err != nil {
		return err
	}
	return q.show("audit", trail)
}
