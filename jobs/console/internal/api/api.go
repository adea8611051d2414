// Package api is the JSON API. openapi.yaml describes each of its calls.
package api

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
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

// checkParams refuses what would otherwise be ignored: a mistyped dryRun must
// not change anything.
func (q *request) checkParams(params []string) error {
	values, err := url.ParseQuery(q.R.URL.RawQuery)
	if err != nil {
		return ops.Malformed(err)
	}
	for name := range values {
		if !slices.Contains(params, name) {
			problem := "no such parameter; this call takes none"
			if len(params) > 0 {
				problem = "no such parameter; there are " + strings.Join(params, ", ")
			}
			return &jobs.FieldError{Field: fmt.Sprintf("%.60s", name), Problem: problem}
		}
	}
	return nil
}

// query returns the parameters of an API call. One with no value, as in ?dryRun, is true.
func (q *request) query() *web.Form {
	f := web.NewForm(q.R.URL.Query())
	for _, flag := range []string{"dryRun", "createOnly", "failing", "paused", "ended", "notRerun"} {
		if f.Has(flag) && f.Text(flag) == "" {
			f.Set(flag, "true")
		}
	}
	// Only a bare ?all counts. ?all=$UNSET in a script must not choose everything.
	if slices.Contains(strings.Split(q.R.URL.RawQuery, "&"), "all") {
		f.Set("all", "true")
	}
	for _, name := range []string{"from", "to", "endedFrom", "endedTo"} {
		f.Set(name, lostPlus.ReplaceAllString(f.Get(name), "$1+$2"))
	}
	return f
}

// lostPlus finds the blank in a time such as 09:00:00 08:00. It was a + that the caller did not
// escape, and a query string reads that as a blank.
var lostPlus = regexp.MustCompile(`(:[\d.]+) (\d\d:\d\d)$`)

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
