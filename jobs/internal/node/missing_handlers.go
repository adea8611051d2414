package node

import (
	"context"
	"log/slog"
	"slices"

	"github.com/punctual/punctual/jobs/internal/book"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// warnOfMissingHandlers names the handlers that jobs wait for and no node has, once
// each. Such a job is no fault during a deploy, but may as well be misspelled.
func (n *node) warnOfMissingHandlers(ctx context.Context) {
	queues, err := book.Read(ctx, n.host.Book, func(r storage.Reader) ([]string, error) {
		served := n.host.queues()
		for _, other := range LiveNodes(r) {
			served = append(served, QueuesOf(other)...)
		}
		return slices.DeleteFunc(r.Queues(check.MaxPage), func(queue string) bool { return slices.Contains(served, queue) }), nil
	})
	if err != nil {
		return // the poll logs it
	}
	for _, queue := range queues {
		switch {
		case slices.Contains(n.missingHandlers, queue), storage.IsSystem(queue):
		case queue == ledger.RemoteQueue:
			n.log(slog.LevelWarn, "jobs: some jobs have an App, and wait for a center to run")
		default:
			n.log(slog.LevelWarn, "jobs: some jobs wait for a handler that no running node has", "handler", queue)
		}
	}
	n.missingHandlers = queues
}
