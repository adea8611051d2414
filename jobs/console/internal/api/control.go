package api

import (
	"errors"
	"net/http"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/ops"
	"github.com/punctual/punctual/jobs/console/internal/web"
)

// jobFilters are the parameters that select jobs.
const jobFilters = "search&group&app&paused&failing&ended"

var controlRoutes = []route{
	{"POST /jobs/{name}/pause", account.Operator, controlOne(ops.Pause)},
	{"POST /jobs/{name}/resume", account.Operator, controlOne(ops.Resume)},
	{"DELETE /jobs/{name}", account.Operator, controlOne(ops.Delete)},
	{"POST /batch/pause?" + jobFilters + "&all&dryRun", account.Operator, controlMany(ops.Pause)},
	{"POST /batch/resume?" + jobFilters + "&all&dryRun", account.Operator, controlMany(ops.Resume)},
	{"POST /batch/delete?" + jobFilters + "&all&dryRun", account.Operator, controlMany(ops.Delete)},
}

func controlOne(control ops.Control) func(*request) (any, error) {
	return func(q *request) (any, error) {
		selected, err := q.JobsNamed(q.Ctx, q.Name())
		if err == nil {
			_, err = q.Control(q.Ctx, control, selected)
		}
		return nil, err
	}
}

func controlMany(control ops.Control) func(*request) (any, error) {
	return func(q *request) (any, error) {
		f := q.query()
		dryRun := web.Scalar[bool](f, "dryRun")
		selected, byName, err := q.selection(f)
		if err != nil {
			return nil, err
		}
		if dryRun {
			return listOf("names", control.Changes(selected)), nil
		}
		if query := f.JobQuery(); control == ops.Delete && query.Ended {
			deleted, err := q.DeleteEnded(q.Ctx, query)
			return listOf("names", deleted), err
		}
		changed, err := q.Control(q.Ctx, control, selected)
		if byName {
			return nil, err
		}
		return listOf("names", changed), err
	}
}

// selection finds the jobs that the body names, or else that the query's filters select.
func (q *request) selection(f *web.Form) (_ []jobs.JobInfo, byName bool, err error) {
	var body struct {
		Names []string `json:"names"`
	}
	query := f.JobQuery()
	// A filter that is left blank by mistake must not select everything.
	byFilter := web.Scalar[bool](f, "all") || ops.Filters(query)
	if err := errors.Join(f.Err(), q.readJSON(&body)); err != nil {
		return nil, false, err
	}
	var selected []jobs.JobInfo
	switch {
	case byFilter && body.Names != nil:
		err = ops.Refuse(http.StatusBadRequest, "give names or filters, not both")
	case byFilter:
		selected, err = q.JobsMatching(q.Ctx, query)
	case len(body.Names) == 0:
		err = &jobs.FieldError{Field: "names", Problem: "must list at least one job, unless there is a filter or all=true"}
	default:
		selected, err = q.JobsNamed(q.Ctx, body.Names...)
	}
	return selected, !byFilter, err
}
