package api

import (
	"net/http"
	"slices"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/ops"
	"github.com/punctual/punctual/jobs/console/internal/web"
)

var matchingRoutes = []route{
	{"POST /batch/rerun?" + runFilters + "&all&dryRun", account.Operator, controlRuns(ops.RerunAll)},
	{"POST /batch/cancel?" + runFilters + "&all&dryRun", account.Operator, controlRuns(ops.CancelAll)},
}

func controlRuns(control ops.RunControl) func(*request) (any, error) {
	return func(q *request) (_ any, err error) {
		f := q.query()
		query, all, dryRun := f.RunQuery(f.ExactRange), web.Scalar[bool](f, "all"), web.Scalar[bool](f, "dryRun")
		var count int
		switch {
		case f.Err() != nil:
			err = f.Err()
		case !all && !ops.FiltersRuns(query): // a filter that is left blank by mistake must not select everything
			err = ops.Refuse(http.StatusBadRequest, "give a filter, or all=true")
		case query.States != nil && !slices.ContainsFunc(query.States, control.AppliesTo):
			err = &jobs.FieldError{Field: "state", Problem: "chooses nothing: a batch reruns only runs that have ended, and cancels only those that have not"}
		case dryRun:
			_, count, err = q.CountAffected(q.Ctx, control, query)
		default:
			count, err = q.ControlRuns(q.Ctx, control, query)
		}
		return map[string]int{"count": count}, err
	}
}
