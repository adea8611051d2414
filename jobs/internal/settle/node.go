package settle

import (
	"time"

	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
	"github.com/punctual/punctual/jobs/model"
)

// stillClaimed returns the ledger's run for an attempt that a node has claimed. It is nil if that
// attempt has been settled since, by this node or another. So a node that was declared dead
// cannot overwrite its successor's outcome.
func stillClaimed(l *ledger.Ledger, claimed *storage.Run) *ledger.Run {
	r := l.Runs.Open(claimed.ID)
	if r == nil || r.State != model.Running || r.AttemptID() != claimed.AttemptID() {
		return nil
	}
	// A postponed attempt is claimed again under the same ID, but at another time.
	if r.Owner != "" && (r.Owner != claimed.Owner || !r.AttemptAt.Equal(claimed.AttemptAt)) {
		return nil
	}
	return r
}

// Began stores when the handler of a claimed run was called, for the rates of its job
// and its tenant. They must hold for the calls, and not only for the claims.
func Began(l *ledger.Ledger, claimed *storage.Run, at time.Time) {
	if j := l.Jobs.Get(claimed.JobID); j != nil {
		for _, window := range l.Windows(&ledger.Run{Run: claimed, LockedJob: j}) {
			window.Delay(claimed.AttemptAt, at)
		}
	}
}

// Finish stores how the handler of a claimed run returned. For a remote run, the
// handler is what sends it to a worker.
func Finish(l *ledger.Ledger, claimed *storage.Run, began time.Time, o Outcome, handedOff bool) {
	r := stillClaimed(l, claimed)
	if r == nil {
		return
	}
	o = asCommitted(r, o)
	if o.Ended.After(l.Now) {
		o.Ended = l.Now
	}
	switch {
	case r.Owner != "" && o.Postpone > 0:
		Postpone(l, r, o.Postpone)
	case r.Owner != "":
		r.AttemptAt = when.Latest(r.AttemptAt, when.Earliest(began, l.Now))
		if r.Attempt == 1 && r.Started.Equal(claimed.AttemptAt) { // and so was not postponed
			r.Started = r.AttemptAt
		}
		Attempt(l, r, o)
	case o.Postpone > 0: // an earlier try stored this, and the run has since been claimed again and handed off
	case !handedOff:
		// The hand-off was stored though it reported an error, so nothing was sent.
		endHandedOff(l, r, Outcome{State: model.Interrupted, Message: "never sent: the store did not confirm the hand-off", Unstarted: true})
	case o.State == model.Interrupted:
		o.State = model.Failed // a worker may have got it, so it must not simply start again
		endHandedOff(l, r, o)
	case o.State != model.Succeeded:
		endHandedOff(l, r, o)
	}
}

// asCommitted makes the outcome a success if the handler has committed a transaction that
// called SucceedTx.
func asCommitted(r *ledger.Run, o Outcome) Outcome {
	if r.Committed && o.State != model.Succeeded {
		return Outcome{State: model.Succeeded, Ended: o.Ended}
	}
	return o
}

// Abandon ends a run's attempt with o, if the run still belongs to owner: a node that has
// died or stopped.
func Abandon(l *ledger.Ledger, runID int64, owner string, o Outcome) {
	if r := l.Runs.Open(runID); r != nil && r.Owner == owner {
		// A remote run that is still a node's has reached no worker, unless the hand-off
		// was lost with a restore.
		mayHaveBeenSent := r.LockedJob.Spec.AtMostOnce && r.AttemptAt.Before(l.LastRestore().Resumed)
		o.Unstarted = (o.Unstarted || r.App != "") && !mayHaveBeenSent
		Attempt(l, r, asCommitted(r, o))
	}
}

// MarkStuck notes that the handler of a claimed run ignores the end of its context.
func MarkStuck(l *ledger.Ledger, claimed *storage.Run) {
	if r := stillClaimed(l, claimed); r != nil && r.AttemptAt.Equal(claimed.AttemptAt) {
		r.Stuck = true
		r.Touch()
	}
}
