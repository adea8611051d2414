package ledger

import (
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
)

// present is the fence: it is nil once the attempt has been settled by anyone.
func (l *Ledger) present(claimed *storage.Run) *Run {
	if r := l.openRun(claimed.ID); r != nil && r.is(Running) && r.AttemptID() == claimed.AttemptID() && (r.Owner == "" || r.Owner == claimed.Owner) {
		return r
	}
	return nil
}

// Finish stores how the handler of a claimed run returned.
func (l *Ledger) Finish(claimed *storage.Run, started time.Time, o Outcome, handedOff bool) {
	r := l.present(claimed)
	if o.Ended.After(l.Now) {
		o.Ended = l.Now
	}
	switch {
	case r == nil:
	case o.Postpone > 0:
		// The next claim has the same number, and this may be stored a second time.
		if r.Owner != "" && r.AttemptAt.Equal(claimed.AttemptAt) {
			l.postpone(r, o.Postpone)
		}
	case r.Owner != "":
		r.AttemptAt = when.Latest(r.AttemptAt, when.Earliest(started, l.Now))
		if r.Attempt == 1 && r.Started.Equal(claimed.AttemptAt) { // and so was not postponed
			r.Started = r.AttemptAt
		}
		l.settle(r, o)
	case !handedOff:
		// The hand-off was stored though it reported an error, so nothing was sent.
		l.settleOpen(r, Outcome{State: Interrupted, Message: "never sent: the store did not confirm the hand-off", Unstarted: true})
	case o.State == Interrupted:
		o.State = Failed // a worker may have it
		l.settleOpen(r, o)
	case o.State != Succeeded:
		l.settleOpen(r, o)
	}
}

// settleOpen ends all that is open of an attempt that was handed off.
func (l *Ledger) settleOpen(r *Run, o Outcome) {
	if r.Shards == 0 {
		l.settle(r, o)
	}
	for i := r.firstShard(Running); i >= 0; i = r.firstShard(Running) {
		l.settleShard(r, i, o)
	}
}

// Abandon settles a run if it is still that of a node which will claim no more.
func (l *Ledger) Abandon(runID int64, owner string, o Outcome) {
	if r := l.openRun(runID); r != nil && r.Owner == owner {
		o.Unstarted = o.Unstarted || r.App != "" // not handed off, so no worker has seen it
		l.settle(r, o)
	}
}

func (l *Ledger) postpone(r *Run, d time.Duration) {
	switch {
	case r.Canceling:
		l.end(r, Canceled, r.Message)
	case r.Entry.row.Deleted:
		l.end(r, Canceled, jobDeleted)
	default:
		message := "postponed by " + when.Format(d)
		if r.App != "" && r.Owner != "" {
			message = "waiting for a worker"
			if r.neverSent() {
				r.Started = time.Time{}
			}
		}
		r.AttemptAt = time.Time{}
		l.retryAt(r, l.Now.Add(d), message)
	}
}

func (r *Run) postponed() bool { return r.is(Retrying) && r.AttemptAt.IsZero() }

// MarkStuck notes that the handler of a claimed run ignores the end of its context.
func (l *Ledger) MarkStuck(claimed *storage.Run) {
	if r := l.present(claimed); r != nil && r.AttemptAt.Equal(claimed.AttemptAt) {
		r.Stuck, r.changed = true, true
	}
}
