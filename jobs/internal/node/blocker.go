package node

import (
	"context"
	"log/slog"
	"time"
)

const (
	blockerInterval = 5 * time.Second
	blockerReminder = 10 * time.Minute
)

// watchBlockers names in the log whoever is in the way in the database.
func (n *node) watchBlockers(ctx context.Context) {
	var warned time.Time
	var blocked bool
	ticker := time.NewTicker(n.host.paced(blockerInterval))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		asking, cancel := context.WithTimeout(ctx, blockerInterval)
		blocker, err := n.host.Store.Blocker(asking)
		cancel()
		switch {
		case err != nil: // the lease logs what keeps the database from answering
		case blocker.Name == "" && blocked:
			blocked, warned = false, time.Time{}
			n.log(slog.LevelInfo, "jobs: no transaction is in the way any more")
		case blocker.Name != "" && time.Since(warned) >= blockerReminder:
			blocked, warned = true, time.Now()
			harm := "keeps PostgreSQL from removing old rows, which slows the jobs down"
			if blocker.Locks {
				harm = "has locked Punctual's tables or rows, which holds jobs up"
			}
			open := "unknown" // PostgreSQL hides it from other users
			if blocker.Age > 0 {
				open = blocker.Age.Round(time.Second).String()
			}
			n.log(slog.LevelWarn, "jobs: a long transaction "+harm, "blocker", blocker.Name, "open", open)
		}
	}
}
