package jobs

import (
	"context"
	"log/slog"
	"slices"

	"github.com/punctual/punctual/jobs/internal/storage"
)

// warnOfUnserved names the handlers that jobs wait for and no node has, once
// each. Such a job is no fault during a deploy, but may as well be misspelled.
func (n *node) warnOfUnserved(ctx context.Context) {
	nodes, nodesErr := n.s.Nodes(ctx)
	queues, err := read(ctx, n.s, func(r storage.Reader) ([]string, error) { return r.Queues(MaxPage), nil })
	if err != nil || nodesErr != nil {
		return // the poll logs it
	}
	queues = slices.DeleteFunc(queues, func(queue string) bool {
		return n.s.handler(queue) != nil || slices.ContainsFunc(nodes, func(other Node) bool {
			return slices.Contains(other.Handlers, queue) || other.Remote && queue == remoteQueue
		})
	})
	for _, queue := range queues {
		switch {
		case slices.Contains(n.unserved, queue):
		case queue == remoteQueue:
			n.log(slog.LevelWarn, "jobs: some jobs have an App, and wait for a center to run")
		default:
			n.log(slog.LevelWarn, "jobs: some jobs wait for a handler that no running node has", "handler", queue)
		}
	}
	n.unserved = queues
}
