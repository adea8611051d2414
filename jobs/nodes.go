package jobs

import (
	"context"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/node"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// Node is a scheduler that is running.
type Node struct {
	Name     string    `json:"name"`
	Started  time.Time `json:"started"`
	Seen     time.Time `json:"seen"`
	Handlers []string  `json:"handlers"`
	Remote   bool      `json:"remote"` // takes the jobs that have an App
	Draining bool      `json:"draining"`
	Running  int       `json:"running"`
}

// Nodes lists the nodes whose lease has not expired, by name.
func (s *Scheduler) Nodes(ctx context.Context) ([]Node, error) {
	return read(ctx, s, func(r storage.Reader) ([]Node, error) {
		nodes, running := []Node{}, r.RunningByNode()
		for _, row := range node.LiveNodes(r) {
			queues := node.QueuesOf(row)
			n := Node{Name: row.Name, Started: row.Started, Seen: row.Seen, Draining: row.Draining, Running: running[row.ID]}
			n.Remote = slices.Contains(queues, ledger.RemoteQueue)
			n.Handlers = slices.DeleteFunc(queues, func(queue string) bool { return queue == ledger.RemoteQueue || storage.IsSystem(queue) })
			nodes = append(nodes, n)
		}
		return nodes, nil
	})
}
