package api

import (
	"cmp"
	"errors"
	"strings"

	"github.com/punctual/punctual/internal/document"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/ops"
	"github.com/punctual/punctual/jobs/console/internal/web"
)

var jobRoutes = []route{
	{"GET /jobs?" + jobFilters + "&after&limit", account.Viewer, listJobs},
	{"POST /jobs?dryRun&createOnly&prune&app&group", account.Operator, applyJobs},
	{"GET /jobs/{name}", account.Viewer, getJob},
	{"PUT /jobs/{name}?dryRun&createOnly", account.Operator, putJob},
	{"POST /jobs/{name}/run", account.Operator, runJob},
	{"POST /preview?count", account.Viewer, previewTrigger},
	{"GET /groups", account.Viewer, listGroups},
	{"POST /groups/{name}/pause", account.Operator, pauseGroup},
	{"POST /groups/{name}/resume", account.Operator, resumeGroup},
}

func listJobs(q *request) (any, error) {
	f := q.query()
	query := f.JobQuery()
	if err := f.Err(); err != nil {
		return nil, err
	}
	page, err := q.ListJobs(q.Ctx, query)
	page.Jobs = orEmpty(page.Jobs)
	return page, err
}

func getJob(q *request) (any, error) { return q.Job(q.Ctx, q.Name()) }

func (q *request) putOptions() (jobs.PutOptions, error) {
	f := q.query()
	options := jobs.PutOptions{DryRun: web.Scalar[bool](f, "dryRun"), CreateOnly: web.Scalar[bool](f, "createOnly")}
	return options, f.Err()
}

// pruneScope is zero unless the request asks to prune.
func (q *request) pruneScope() (jobs.Scope, error) {
	f := q.query()
	scope := jobs.Scope{Apps: f.All("app"), Group: f.Text("group")}
	named := len(scope.Apps) > 0 || scope.Group != ""
	if named != web.Scalar[bool](f, "prune") {
		f.Refuse("prune", "goes with an app or a group to prune within")
	}
	return scope, f.Err()
}

// Change is what became of a job, and why it cannot run now, if so.
type Change struct {
	jobs.Change
	Warning string `json:"warning,omitempty"`
}

// warnings returns a function that says what is amiss with a job that was stored.
func (q *request) warnings() func(jobs.Job) string {
	stranded, misrouted := q.StrandedCheck(q.Ctx), q.ChannelCheck(q.Ctx)
	return func(job jobs.Job) string { return strings.TrimSpace(stranded(job) + " " + misrouted(job.Channels)) }
}

func putJob(q *request) (any, error) {
	var body jobs.JobInfo // so that what GET gave can be put back
	options, err := q.putOptions()
	if err := cmp.Or(err, q.readJSON(&body), q.nameFromPath(&body.Name)); err != nil {
		return nil, err
	}
	done, err := q.PutJob(q.Ctx, options, body.Job)
	if err != nil {
		return nil, err
	}
	return Change{done, q.warnings()(body.Job)}, nil
}

func applyJobs(q *request) (any, error) {
	var given packedJobs
	body := struct {
		Calendars []jobs.Calendar             `json:"calendars"`
		Jobs      document.Each[jobs.JobInfo] `json:"jobs"`
	}{Jobs: given.add}
	options, err := q.putOptions()
	scope, scopeErr := q.pruneScope()
	if err := errors.Join(err, scopeErr, q.readJSON(&body)); err != nil {
		return nil, err
	}
	if given.err != nil {
		return nil, ops.Malformed(given.err)
	}
	options.Calendars = body.Calendars
	options.Prune = scope
	if len(given.list) == 0 && len(body.Calendars) == 0 {
		return nil, &jobs.FieldError{Field: "jobs", Problem: "must list at least one job"}
	}
	done, err := q.ApplyJobs(q.Ctx, options, len(given.list), given.at)
	if err != nil {
		return nil, err
	}
	changes, warningOf := make([]Change, len(done)), q.warnings()
	for i := range done {
		changes[i].Change = done[i]
		if i < len(given.list) { // pruned jobs and calendars follow
			changes[i].Warning = warningOf(given.at(i))
		}
	}
	return changeList(changes), nil
}

func pauseGroup(q *request) (any, error)  { return nil, q.PauseGroup(q.Ctx, q.Name()) }
func resumeGroup(q *request) (any, error) { return nil, q.ResumeGroup(q.Ctx, q.Name()) }

// QueuedRun is a run that was asked for, and why it cannot start now, if so.
type QueuedRun struct {
	jobs.Run
	Warning string `json:"warning,omitempty"`
}

func runJob(q *request) (any, error) {
	var body struct {
		Params *string `json:"params"`
	}
	if err := q.readJSON(&body); err != nil {
		return nil, err
	}
	run, err := q.RunJob(q.Ctx, q.Name(), body.Params)
	if err != nil {
		return nil, err
	}
	return QueuedRun{run, q.StrandedCheck(q.Ctx)(jobs.Job{App: run.App, Handler: run.Handler})}, nil
}

// previewTimes is how many of a trigger's times are shown unless more are asked for.
const previewTimes = 5

func previewTrigger(q *request) (any, error) {
	var trigger jobs.Trigger
	f := q.query()
	count := min(cmp.Or(f.Natural("count"), previewTimes), jobs.MaxPage)
	if err := errors.Join(f.Err(), q.readJSON(&trigger)); err != nil {
		return nil, err
	}
	preview, err := q.Preview(q.Ctx, trigger, count)
	preview.Times = orEmpty(preview.Times)
	return preview, err
}

func listGroups(q *request) (any, error) {
	groups, err := q.Groups(q.Ctx)
	return listOf("groups", groups), err
}
