// Package api is the JSON API. openapi.yaml describes each of its calls.
package api

import (
	_ "embed"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/ops"
	"github.com/punctual/punctual/jobs/console/internal/web"
)

//go:embed openapi.yaml
var openAPI []byte

const basePath = "/api/v1"

// route is a call. Its pattern ends in the query parameters that it takes, and
// its handler returns the value to send as JSON, or nil for none.
type route struct {
	pattern string
	role    account.Role
	handle  func(*request) (any, error)
}

type request struct {
	*web.Request
	hasLargeCall bool // see largeCall
}

// Routes lists the calls that a site has.
func Routes(site *web.Site) []web.Route {
	routes := slices.Concat(
		jobRoutes,
		controlRoutes,
		runRoutes,
		matchingRoutes,
		requestRoutes,
		flowRoutes,
		calendarRoutes,
		auditRoutes,
	)
	if site.Service.HasCenter() {
		routes = slices.Concat(routes, workerRoutes, channelRoutes)
	}
	if site.OwnsLogin() {
		routes = append(routes, userRoutes...)
	}
	all := []web.Route{{
		Method: http.MethodGet, Path: basePath + "/openapi.yaml", Params: []string{}, API: true,
		Role: account.Viewer, Handle: serveOpenAPI, Fail: Fail,
	}}
	for _, r := range routes {
		all = append(all, r.served())
	}
	return all
}

func (r route) served() web.Route {
	method, rest, _ := strings.Cut(r.pattern, " ")
	path, query, _ := strings.Cut(rest, "?")
	params := strings.FieldsFunc(query, func(r rune) bool { return r == '&' })
	handle := func(q *web.Request) error { return (&request{Request: q}).serveJSON(r.handle, params) }
	return web.Route{Method: method, Path: basePath + path, Params: params, API: true, Role: r.role, Handle: handle, Fail: Fail}
}

// Fail answers a call that was refused.
func Fail(q *web.Request, failure ops.Failure) {
	if failure.Status == http.StatusUnauthorized {
		q.W.Header().Set("WWW-Authenticate", "Bearer")
	}
	_ = writeJSON(q.W, failure.Status, failure) // a failure is only text, so it always encodes
}

func serveOpenAPI(q *web.Request) error {
	q.W.Header().Set("Content-Type", "application/yaml")
	_, _ = q.W.Write(openAPI)
	return nil
}

func (q *request) serveJSON(handle func(*request) (any, error), params []string) error {
	if err := q.checkParams(params); err != nil {
		return err
	}
	defer q.endTurn()
	reply, err := handle(q)
	switch {
	case err != nil:
		return err
	case reply == nil:
		q.W.WriteHeader(http.StatusNoContent)
		return nil
	}
	if long, ok := reply.(changeList); ok {
		q.W.Header().Set("Content-Type", "application/json")
		long.write(q.W)
		return nil
	}
	return writeJSON(q.W, http.StatusOK, reply)
}

func writeJSON(w http.ResponseWriter, status int, reply any) error {
	body, err := json.Marshal(reply)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n'))
	return nil
}

// nameFromPath gives a body the name in the path, unless it has another.
func (q *request) nameFromPath(name *string) error {
	if *name != "" && *name != q.Name() {
		return &jobs.FieldError{Field: "name", Problem: "differs from the name in the path"}
	}
	*name = q.Name()
	return nil
}

// orEmpty makes a nil list [] in JSON, not null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// listOf is the reply that holds one list.
func listOf[T any](name string, list []T) map[string][]T { return map[string][]T{name: orEmpty(list)} }
