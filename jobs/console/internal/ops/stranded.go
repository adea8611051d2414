package ops

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
)

// StrandedCheck returns a function that says why a job cannot run: no node has its handler,
// or its app has no live worker. No failed run would show that. The function gives "" if the
// job can run, or if the store cannot be read. It reads the nodes and the apps once each.
func (a Actor) StrandedCheck(ctx context.Context) func(jobs.Job) string {
	nodes := sync.OnceValues(func() ([]jobs.Node, error) { return a.Nodes(ctx) })
	noNode := func(takesIt func(jobs.Node) bool) bool {
		list, err := nodes()
		return err == nil && !slices.ContainsFunc(list, takesIt)
	}
	apps := sync.OnceValues(func() ([]center.App, error) { return a.center.Apps(ctx) })
	noWorker := func(name string) bool {
		list, err := apps()
		return err == nil && !slices.ContainsFunc(list, func(app center.App) bool { return app.Name == name && LiveWorkers(app) > 0 })
	}

	return func(job jobs.Job) string {
		job.App, job.Handler = strings.TrimSpace(job.App), strings.TrimSpace(job.Handler) // as they are stored
		switch {
		case job.App == "":
			if noNode(func(n jobs.Node) bool { return slices.Contains(n.Handlers, job.Handler) }) {
				return fmt.Sprintf("With no app, a job needs a node, and no running node has the handler %s, so it cannot run.", job.Handler)
			}
		case a.center == nil:
			if noNode(func(n jobs.Node) bool { return n.Remote }) {
				return "A job with an app cannot run: no center is running to send it to a worker."
			}
		case noWorker(job.App):
			return fmt.Sprintf("The app %s has no live worker, so its jobs cannot run.", job.App)
		}
		return ""
	}
}
