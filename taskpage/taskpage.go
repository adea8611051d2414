// Package taskpage shows a schedule's tasks over HTTP, as a page and as JSON.
//
//	mux.Handle("/debug/tasks", taskpage.New(schedule))
//
// Like net/http/pprof, it asks for no login. Serve it on a private port, or behind
// your own authentication. It works at any path, with no http.StripPrefix.
package taskpage

import (
	_ "embed"
	"encoding/json"
	"html/template"
	"net/http"
	"strings"

	"github.com/punctual/punctual/facade"
)

// An Option configures [New].
type Option func(*handler)

// WithActions lets visitors run, pause and resume the tasks that have a name.
// Requests that another site causes a browser to make are refused.
func WithActions() Option { return func(h *handler) { h.actions = true } }

type handler struct {
	schedule *facade.Schedule
	actions  bool
	runs     recentRuns
}

// New returns a handler that lists the schedule's tasks, soonest first. It
// answers with JSON if asked by ?format=json or by the Accept header. It changes
// nothing unless it is given [WithActions].
func New(schedule *facade.Schedule, opts ...Option) http.Handler {
	h := &handler{schedule: schedule}
	for _, opt := range opts {
		opt(h)
	}
	return http.NewCrossOriginProtection().Handler(h)
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'self'")
	switch {
	case r.Method == http.MethodGet || r.Method == http.MethodHead:
		h.show(w, r)
	case r.Method == http.MethodPost && h.actions:
		h.act(w, r)
	case h.actions:
		w.Header().Set("Allow", "GET, HEAD, POST")
		http.Error(w, "use GET or POST", http.StatusMethodNotAllowed)
	default:
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "this page is read-only: the program has not turned on taskpage.WithActions", http.StatusMethodNotAllowed)
	}
}

//go:embed page.html
var pageSource string

var page = template.Must(template.New("page").Parse(pageSource))

func (h *handler) show(w http.ResponseWriter, r *http.Request) {
	query, err := readQuery(r.URL.Query())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	found := h.list(query)
	// Writing the answer fails only if the visitor has gone, and then nobody is left to tell.
	if wantsJSON(r) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(found)
	} else {
		h.showLastAction(&found)
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_ = page.Execute(w, found)
	}
}

func wantsJSON(r *http.Request) bool {
	return r.URL.Query().Get("format") == "json" || strings.HasPrefix(r.Header.Get("Accept"), "application/json")
}
