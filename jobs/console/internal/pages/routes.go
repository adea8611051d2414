// Package pages is the console as a browser sees it.
package pages

import (
	"slices"
	"strings"

	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/ops"
	"github.com/punctual/punctual/jobs/console/internal/web"
)

// route is a page, or what one of its forms is sent to.
type route struct {
	pattern string // as for http.ServeMux, without the site's prefix
	role    account.Role
	handle  func(*request) error
}

type request struct {
	*web.Request
	outcome *ops.Outcome // of the action, once it is done
	remark  string       // what the action's notice is to end with
}

// Routes lists the pages that a site has.
func Routes(site *web.Site) (all []web.Route) {
	routes := slices.Concat(
		staticRoutes,
		overviewRoutes,
		jobRoutes,
		controlRoutes,
		jobEditorRoutes,
		requestRoutes,
		backfillRoutes,
		runRoutes,
		calendarRoutes,
		calendarEditorRoutes,
		workerRoutes,
		auditRoutes,
		zoneRoutes,
	)
	if site.Service.HasCenter() {
		routes = slices.Concat(routes, appRoutes, channelRoutes, logRoutes)
	}
	if site.OwnsLogin() {
		routes = slices.Concat(routes, loginRoutes, userRoutes)
	}
	for _, r := range routes {
		method, path, _ := strings.Cut(r.pattern, " ")
		all = append(all, web.Route{Method: method, Path: path, Role: r.role, Handle: r.serve, Fail: Fail})
	}
	return all
}

func (r route) serve(sent *web.Request) error {
	q := &request{Request: sent}
	if r.role == web.Anyone { // a stranger must cause no writes
		return r.handle(q)
	}
	return q.actOnce(r.handle)
}

// Fail answers a request that was refused.
func Fail(q *web.Request, failure ops.Failure) { (&request{Request: q}).failPage(failure) }
