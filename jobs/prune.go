package jobs

import (
	"context"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
)

const (
	pruneInterval          = time.Minute
	simulatedPruneInterval = time.Hour // so that a simulated year stays quick
	minuteRollupRetention  = 48 * time.Hour
	hourRollupRetention    = 400 * 24 * time.Hour
)

// prune deletes one batch of what has expired, and plans the next. With the last,
// it looks for jobs that no node takes.
func (n *node) prune() {
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	s := n.s
	var more bool
	err := s.store.Write(ctx, func(tx storage.Tx) error {
		now := s.nowIn(tx)
		more = tx.Prune(storage.Expiry{
			Now: now, EndedStates: runFilter(nil).EndedStates, RunsBefore: now.Add(-s.retention), KeepRuns: int64(s.retainedRuns),
			Rollups: map[time.Duration]time.Time{time.Minute: now.Add(-minuteRollupRetention), time.Hour: now.Add(-hourRollupRetention)},
		})
		return nil
	})
	if !more {
		n.warnOfUnserved(ctx)
	}
	switch n.note("prune history", err); {
	case more && err == nil:
		n.prunes.now()
	case s.simulated:
		n.prunes.by(s.clock.Now().Add(simulatedPruneInterval))
	default:
		n.prunes.by(s.clock.Now().Add(pruneInterval))
	}
}
