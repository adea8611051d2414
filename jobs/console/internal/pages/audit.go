package pages

import (
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/ops"
)

var auditRoutes = []route{
	{"GET /audit", account.Admin, auditPage},
}

type auditList struct {
	ops.AuditTrail
	Filter   *form
	Filtered bool
}

func auditPage(q *request) (err error) {
	f := newForm(q.R.Form)
	query := f.AuditQuery(f.TypedRange(q.today(f)))
	data := auditList{Filter: f, Filtered: query.Filters() || query.After != ""}
	if f.Err() == nil {
		if data.AuditTrail, err = q.Audit(q.Ctx, query); err != nil {
			return err
		}
	}
	return q.show("audit", data)
}
