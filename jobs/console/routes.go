package console

import (
	"net/http"
	"slices"
	"strings"

	"github.com/punctual/punctual/jobs/console/internal/api"
	"github.com/punctual/punctual/jobs/console/internal/ops"
	"github.com/punctual/punctual/jobs/console/internal/pages"
	"github.com/punctual/punctual/jobs/console/internal/web"
)

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// ServeHTTP implements [http.Handler].
func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	header.Set("Punctual-Console", "1") // tells the pages' scripts our answers from a proxy's
	c.mux.ServeHTTP(w, r)
}

func (c *Console) routes() []web.Route {
	return slices.Concat(api.Routes(&c.site), pages.Routes(&c.site))
}

func (c *Console) mount() {
	for _, route := range c.routes() {
		c.mux.Handle(route.Method+" "+c.site.Prefix+route.Path, c.site.Handler(route))
	}
	c.mux.Handle(c.site.Prefix+"/", c.site.Handler(web.Route{Role: web.Anyone, Handle: c.unrouted, Fail: pages.Fail}))
	c.mux.Handle(c.site.Prefix+"/api/", c.site.Handler(web.Route{Role: web.Anyone, Handle: c.unrouted, Fail: api.Fail, API: true}))
}

// unrouted answers what no route matches, in the console's own manner.
func (c *Console) unrouted(q *web.Request) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		other := &http.Request{Method: method, URL: q.R.URL}
		if _, pattern := c.mux.Handler(other); strings.HasPrefix(pattern, method+" ") {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		return ops.Refuse(http.StatusNotFound, "there is nothing at this address")
	}
	q.W.Header().Set("Allow", strings.Join(allowed, ", "))
	return ops.Refuse(http.StatusMethodNotAllowed, "this address takes "+strings.Join(allowed, " or "))
}
