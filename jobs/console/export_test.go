package console

// Route is a route as tests see it.
type Route struct {
	Method, Path string
	Params       []string
	Role         Role
}

// Routes lists all that the console serves.
func (c *Console) Routes() (all []Route) {
	for _, r := range c.routes() {
		method, path, params := r.parts()
		all = append(all, Route{method, path, params, r.role})
	}
	return all
}

type AuditEntry = auditEntry

var Span, Relative = span, relative

type (
	Change    = change
	QueuedRun = queuedRun
)
