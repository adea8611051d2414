package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/punctual/punctual/jobs"
)

// StrandedCheck returns a function that explains the failure that leaves no
// trace: nobody is there to take a job. It gives "" if somebody is, or if the
// store cannot say. It asks once about the nodes, and once about each app.
func (a Actor) StrandedCheck(ctx context.Context) func(jobs.Job) string {
	nodes := sync.OnceValues(func() ([]jobs.Node, error) { return a.Nodes(ctx) })
	noNode := func(takesIt func(jobs.Node) bool) bool {
		list, err := nodes()
		return err == nil && !slices.ContainsFunc(list, takesIt)
	}
	deserted := map[string]bool{}
	noWorker := func(name string) bool {
		if _, asked := deserted[name]; !asked {
			app, err := a.center.App(ctx, name)
			deserted[name] = errors.Is(err, jobs.ErrNotFound) || err == nil && LiveWorkers(app) == 0
		}
		return deserted[name]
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
