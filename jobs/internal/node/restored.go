package node

import (
	"log/slog"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
)

// markIfRewound is for a node that has to join again. If its old ID is alive in the
// store, nobody has declared it dead, so the store must have lost commits. That can
// happen where it cannot tell by itself, as in a failover.
func markIfRewound(tx storage.Tx, oldID string) {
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
