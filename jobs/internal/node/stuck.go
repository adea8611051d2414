package node

import (
	"context"
	"log/slog"
	"time"

	"github.com/punctual/punctual/jobs/internal/book"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/settle"
)

// stuckAfter is how long a handler may go on after its context has ended.
const stuckAfter = 10 * time.Second

// watchLocked plans to report the attempt as stuck if its handler is still running
// stuckAfter after its context has ended. d is how soon the context ends.
func (a *Attempt) watchLocked(d time.Duration) {
	at := a.node.host.Clock.Now().Add(d + stuckAfter)
	if a.watchdog != nil && !at.Before(a.stuckAt) {
		return
	}
	a.unwatchLocked()
	a.stuckAt = at
	a.watchdog, _ = a.node.workers.Schedule(d+stuckAfter, a.reportStuck) // an error means that the node has stopped
}

func (a *Attempt) unwatchLocked() {
	if a.watchdog != nil {
		a.watchdog.Cancel()
	}
}

// reportStuck logs the attempt, and marks its run as stuck. It does not end the run, since
// the next one would then overlap a handler that is still running.
func (a *Attempt) reportStuck(ctx context.Context) error {
	n := a.node
	n.log(slog.LevelWarn, "jobs: a handler ignores the end of its context; its run is stuck until it returns",
		"job", a.Run.Job, "run", a.Run.ID, "attempt", a.Run.Attempt)
	mark := book.Step{RunID: a.Run.ID, Apply: func(l *ledger.Ledger) { settle.MarkStuck(l, a.Run) }}
	n.note("mark a run as stuck", n.host.Submit(context.WithoutCancel(ctx), mark))
	return nil
}
