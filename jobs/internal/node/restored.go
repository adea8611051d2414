package node

import (
	"log/slog"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
)

// markIfCommitsLost marks the database as a restored copy if it has lost commits. It is called
// when a node must join again. If the node's old ID is still alive in the store, nobody has
// declared it dead, so lost commits are the only explanation. The store cannot notice that
// by itself after a failover.
func markIfCommitsLost(tx storage.Tx, oldID string) {
	if slices.ContainsFunc(tx.Nodes(), func(row *storage.Node) bool { return row.ID == oldID && !row.Dead }) {
		tx.MarkAsCopy()
	}
}

// warnOfRestore logs a restore once, if it is recent.
func (n *node) warnOfRestore(restore storage.Restore) {
	if restore.Resumed.Equal(n.lease.resumed) || n.storeTime().Sub(restore.Resumed) > time.Minute {
		return
	}
	n.lease.resumed = restore.Resumed
	n.log(slog.LevelWarn, "jobs: the database is a restored copy; at-most-once work that was due until now is recorded as missed", "until", restore.Resumed)
}
