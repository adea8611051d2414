package node

import (
	"log/slog"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
)

const (
	fullForLong   = time.Minute
	warnFullAgain = 10 * time.Minute
)

// Held counts the runs that the node holds.
func (h *Host) Held() int {
	n := h.node.Load()
	if n == nil {
		return 0
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	return len(n.held)
}

// UserHandlers names the handlers that the user has given.
func (h *Host) UserHandlers() []string {
	return slices.DeleteFunc(h.queues(), func(queue string) bool { return queue == ledger.RemoteQueue || storage.IsSystem(queue) })
}

// warnIfFull is called at each poll.
func (n *node) warnIfFull() {
	now := n.host.Clock.Now()
	switch {
	case n.host.Held() < n.host.Workers:
		n.warnFullAt = time.Time{}
	case n.warnFullAt.IsZero():
		n.warnFullAt = now.Add(fullForLong)
	case !now.Before(n.warnFullAt):
		n.warnFullAt = now.Add(warnFullAgain)
		n.log(slog.LevelWarn, "jobs: this node holds as many runs as it may, so others wait", "workers", n.host.Workers)
	}
}
