package node

import (
	"context"
	"time"

	"github.com/punctual/punctual/jobs/internal/book"
	"github.com/punctual/punctual/jobs/internal/storage"
)

const (
	pruneInterval          = time.Minute
	simulatedPruneInterval = time.Hour // so that a simulated year stays quick
	minuteRollupRetention  = 48 * time.Hour
	hourRollupRetention    = 400 * 24 * time.Hour
)

// An ageClock tells the time by which history is old. After a leap ahead it stands
// still for an hour, as a clock that is wrong for a moment would delete everything.
type ageClock struct{ trusted, leapt time.Time }

func (c *ageClock) read(now time.Time) time.Time {
	switch {
	case c.trusted.IsZero() || now.Sub(c.trusted) < 24*time.Hour:
	case c.leapt.IsZero():
		c.leapt = now
		return c.trusted
	case now.Sub(c.leapt) < time.Hour:
		return c.trusted
	}
	c.trusted, c.leapt = now, time.Time{}
	return now
}

// prune deletes one batch of what has expired, and plans the next. With the last,
// it looks for jobs that no node takes.
func (n *node) prune() {
	ctx, cancel := context.WithTimeout(context.Background(), book.WriteTimeout)
	defer cancel()
	h := n.host
	var more bool
	err := h.Store.Write(ctx, func(tx storage.Tx) error {
		now := n.ages.read(h.NowIn(tx))
		more = tx.Prune(storage.Expiry{
			Now: now, RunsBefore: now.Add(-h.Retention), KeepRuns: int64(h.RetainedRuns),
			Rollups: map[time.Duration]time.Time{time.Minute: now.Add(-minuteRollupRetention), time.Hour: now.Add(-hourRollupRetention)},
		})
		return nil
	})
	if !more {
		n.warnOfMissingHandlers(ctx)
	}
	switch n.note("prune history", err); {
	case more && err == nil:
		n.prunes.now()
	case h.Simulated:
		n.prunes.by(h.Clock.Now().Add(simulatedPruneInterval))
	default:
		n.prunes.by(h.Clock.Now().Add(pruneInterval))
	}
}
