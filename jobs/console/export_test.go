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
		all = append(all, Route{r.Method, r.Path, r.Params, r.Role})
	}
	return all
}
