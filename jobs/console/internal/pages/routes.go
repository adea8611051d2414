// Package pages is the console as a browser sees it.
package pages

import (
	"net/http"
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
		matchingRoutes,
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
		page := slices.IndexFunc(routes, func(other route) bool { return other.pattern == "GET "+path })
		serve := func(sent *web.Request) error {
			switch q := (&request{Request: sent}); {
			case q.isDraft() && page >= 0 && q.User.Is(routes[page].role):
				return routes[page].handle(q) // a draft is only drawn, by the page that it was typed in
			case q.isDraft():
				return ops.Refuse(http.StatusBadRequest, "this address takes no draft")
			case r.role == web.Anyone: // remembering a stranger's action would let anyone write to the store
				return r.handle(q)
			default:
				return q.actOnce(r.handle)
			}
		}
		all = append(all, web.Route{Method: method, Path: path, Role: r.role, Handle: serve, Fail: Fail})
	}
	return all
}

// Fail answers a request that was refused.
func Fail(q *web.Request, failure ops.Failure) { (&request{Request: q}).failPage(failure) }
