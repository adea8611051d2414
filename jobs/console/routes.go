package console

import (
	"net/http"
	"strings"
)

// anyone is the role of the few routes that need no login.
const anyone Role = "anyone"

const apiPath = "/api/v1"

// route is the only way to reach a handler, so each has a role.
type route struct {
	pattern string // as for http.ServeMux, without the console's prefix
	role    Role
	handle  func(*request) error
}

// api makes a route whose handler returns the value to send as JSON, or nil
// for none. The pattern ends in the query parameters that it takes.
func api(pattern string, role Role, handle func(*request) (any, error)) route {
	method, path, _ := strings.Cut(pattern, " ")
	return route{method + " " + apiPath + path, role, func(q *request) error { return q.serveJSON(handle) }}
}

func (c *Console) routes() []route {
	routes := []route{
		api("GET /jobs?search&group&app&paused&failing&after&limit", Viewer, apiListJobs),
		api("POST /jobs?dryRun&createOnly", Operator, apiApplyJobs),
		api("GET /jobs/{name}", Viewer, apiGetJob),
		api("PUT /jobs/{name}?dryRun&createOnly", Operator, apiPutJob),
		api("DELETE /jobs/{name}", Operator, apiDeleteJob),
		api("POST /jobs/{name}/pause", Operator, apiPauseJob),
		api("POST /jobs/{name}/resume", Operator, apiResumeJob),
		api("POST /jobs/{name}/run", Operator, apiRunJob),
		api("POST /batch/pause", Operator, apiBatch(actor.pauseJobs)),
		api("POST /batch/resume", Operator, apiBatch(actor.resumeJobs)),
		api("POST /batch/delete", Operator, apiBatch(actor.deleteJobs)),
		api("POST /preview?count", Viewer, apiPreview),
		api("GET /groups", Viewer, apiGroups),
		api("POST /groups/{name}/pause", Operator, apiPauseGroup),
		api("POST /groups/{name}/resume", Operator, apiResumeGroup),
		api("GET /calendars", Viewer, apiCalendars),
		api("PUT /calendars/{name}", Operator, apiPutCalendar),
		api("DELETE /calendars/{name}", Operator, apiDeleteCalendar),
		api("GET /runs?job&app&state&from&to&after&limit", Viewer, apiListRuns),
		api("GET /runs/{id}", Viewer, apiGetRun),
		api("GET /runs/{id}/attempts", Viewer, apiAttempts),
		api("POST /runs/{id}/cancel", Operator, apiCancelRun),
		api("POST /runs/{id}/rerun", Operator, apiRerun),
		api("GET /counts?app", Viewer, apiCounts),
		api("GET /stats?app&from&to&step", Viewer, apiStats),
		api("GET /upcoming?app&limit", Viewer, apiUpcoming),
		api("GET /nodes", Viewer, apiNodes),
		api("GET /audit?after&limit", Admin, apiAudit),
		{"GET " + apiPath + "/openapi.yaml", Viewer, serveOpenAPI},

		{"GET /static/{file...}", anyone, serveStatic},
		{"GET /{$}", Viewer, overviewPage},
		{"GET /jobs", Viewer, jobsPage},
		{"GET /jobs/{name}", Viewer, jobPage},
		{"GET /new-job", Operator, newJobPage},
		{"POST /new-job", Operator, submitJob},
		{"GET /jobs/{name}/edit", Operator, editJobPage},
		{"POST /jobs/{name}/edit", Operator, submitJob},
		{"POST /preview", Operator, submitPreview},
		{"POST /jobs/{name}/pause", Operator, submitPause},
		{"POST /jobs/{name}/resume", Operator, submitResume},
		{"POST /jobs/{name}/run", Operator, submitRun},
		{"POST /jobs/{name}/delete", Operator, submitDeleteJob},
		{"POST /groups/{name}/pause", Operator, submitPauseGroup},
		{"POST /groups/{name}/resume", Operator, submitResumeGroup},
		{"GET /runs", Viewer, runsPage},
		{"GET /runs/{id}", Viewer, runPage},
		{"POST /runs/{id}/cancel", Operator, submitCancel},
		{"POST /runs/{id}/rerun", Operator, submitRerun},
		{"GET /workers", Viewer, workersPage},
		{"GET /audit", Admin, auditPage},
		{"POST /zone", Viewer, submitZone},
	}
	if c.center != nil {
		routes = append(routes,
			api("GET /runs/{id}/log?attempt&from", Viewer, apiLog),
			api("GET /apps", Viewer, apiApps),
			api("PUT /apps/{name}", Admin, apiPutApp),
			api("DELETE /apps/{name}", Admin, apiDeleteApp),
			api("POST /apps/{name}/token", Admin, apiRotateToken),

			route{"GET /runs/{id}/log", Viewer, logLines},
			route{"GET /new-app", Admin, appPage},
			route{"POST /new-app", Admin, submitApp},
			route{"GET /apps/{name}", Admin, appPage},
			route{"POST /apps/{name}", Admin, submitApp},
			route{"POST /apps/{name}/token", Admin, submitRotateToken},
			route{"POST /apps/{name}/delete", Admin, submitDeleteApp},
		)
	}
	if c.authenticate == nil {
		routes = append(routes,
			api("GET /users", Admin, apiUsers),
			api("PUT /users/{name}", Admin, apiPutUser),
			api("DELETE /users/{name}", Admin, apiDeleteUser),

			route{"GET /login", anyone, loginPage},
			route{"POST /login", anyone, submitLogin},
			route{"POST /logout", Viewer, submitLogout},
			route{"GET /account", Viewer, accountPage},
			route{"POST /account", Viewer, submitPassword},
			route{"GET /users", Admin, usersPage},
			route{"GET /new-user", Admin, userPage},
			route{"POST /new-user", Admin, submitUser},
			route{"GET /users/{name}", Admin, userPage},
			route{"POST /users/{name}", Admin, submitUser},
			route{"POST /users/{name}/delete", Admin, submitDeleteUser},
		)
	}
	return routes
}

// parts splits the route's pattern.
func (r route) parts() (method, path string, params []string) {
	method, rest, _ := strings.Cut(r.pattern, " ")
	path, query, _ := strings.Cut(rest, "?")
	return method, path, strings.FieldsFunc(query, func(r rune) bool { return r == '&' })
}

func (c *Console) mount() {
	handle := func(pattern string, r route) {
		_, _, params := r.parts()
		c.mux.HandleFunc(pattern, func(w http.ResponseWriter, req *http.Request) { c.serve(w, req, r, params) })
	}
	for _, r := range c.routes() {
		method, path, _ := r.parts()
		handle(method+" "+c.prefix+path, r)
	}
	handle(c.prefix+"/", route{role: anyone, handle: unrouted})
}

// unrouted answers what no route matches, in the console's own manner.
func unrouted(q *request) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		other := &http.Request{Method: method, URL: q.r.URL}
		if _, pattern := q.mux.Handler(other); strings.HasPrefix(pattern, method+" ") {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		return refusal{http.StatusNotFound, "there is nothing at this address"}
	}
	q.w.Header().Set("Allow", strings.Join(allowed, ", "))
	return refusal{http.StatusMethodNotAllowed, "this address takes " + strings.Join(allowed, " or ")}
}
