package node

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/internal/simtime"
	"github.com/punctual/punctual/jobs/internal/when"
)

// A rewinder has jobs planned again when the clock has been put back by much.
type rewinder struct {
	alarm    *alarm
	stepped  atomic.Bool // this node has seen the step itself
	failed   atomic.Bool
	lastSeen time.Time // only the poll uses it
	stop     func()
}

// startRewinder looks once at the start, as the clock may have been put right
// while no node ran.
func (n *node) startRewinder(a *alarm) {
	r := &n.rewinder
	r.alarm, r.stop = a, func() {}
	if timeline := simtime.Of(n.host.Clock); timeline != nil {
		// A simulated hour may be over before the next poll.
		event := timeline.NewEvent(nil) // never scheduled: it is only there to hear of jumps
		event.OnJump(r.noteStep)
		r.stop = func() { event.OnJump(nil) }
	}
	r.alarm.now()
}

func (r *rewinder) noteStep() {
	r.stepped.Store(true)
	r.alarm.now()
}

func (r *rewinder) poll(now time.Time) {
	if r.lastSeen.Sub(now) > when.Correction {
		r.noteStep()
	} else if r.failed.Swap(false) {
		r.alarm.now()
	}
	r.lastSeen = now
}

// rewindTimeout is enough for a million jobs.
const rewindTimeout = 5 * time.Minute

func (n *node) rewind(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, rewindTimeout)
	defer cancel()
	r := &n.rewinder
	stepped := r.stepped.Swap(false)
	count, err := n.host.Rewind(ctx, stepped)
	n.note("check the jobs against the clock", err)
	if count > 0 {
		n.log(slog.LevelWarn, "jobs: the clock was set back: jobs are planned again from the new time", "jobs", count)
	}
	if err != nil {
		r.stepped.CompareAndSwap(false, stepped)
		r.failed.Store(true)
	}
	if stepped {
		n.prunes.now() // its alarm may be far ahead
	}
}
