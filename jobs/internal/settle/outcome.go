package settle

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/when"
	"github.com/punctual/punctual/jobs/model"
)

// An Outcome is how an attempt ended.
type Outcome struct {
	State     model.State
	Message   string
	LogEnd    string        // from a worker; stored unless the attempt has succeeded
	Permanent bool          // a failure that is not to be retried
	Unstarted bool          // interrupted before the handler was called
	Postpone  time.Duration // set instead of an end
	Ended     time.Time     // zero means now
	Err       error         // from a handler on this node
}

// maxInterruptions stops a run that kills every node that takes it.
const maxInterruptions = 25

// Attempt ends the present attempt of a run that has no open shards.
func Attempt(l *ledger.Ledger, r *ledger.Run, o Outcome) {
	o = asCanceled(r, o)
	attempt := endAttempt(l, r, ledger.Shard{ID: r.AttemptID(), Worker: r.Worker}, o)
	conclude(l, r, o)
	// A run that ends after one attempt needs no attempt row, as its own row has the same facts.
	if r.State.Open() || r.LaterIDs > 0 {
		l.Runs.Record(attempt)
	}
}

// asCanceled turns a failure or an interruption into a cancellation, if the run was asked to
// stop.
func asCanceled(r *ledger.Run, o Outcome) Outcome {
	if r.Canceling && o.State != model.Succeeded && o.State != model.Skipped {
		o.State, o.Message = model.Canceled, cmp.Or(r.Message, o.Message)
	}
	return o
}

// endAttempt returns the record of an attempt or a shard that has ended, for the caller to
// store. It also keeps the end of its log, and tells the listeners of a remote one.
func endAttempt(l *ledger.Ledger, r *ledger.Run, shard ledger.Shard, o Outcome) *model.Attempt {
	attempt := shard.AttemptOf(r.Run)
	attempt.State, attempt.Message = o.State, o.Message
	attempt.Ended = when.Latest(cmp.Or(o.Ended, l.Now), r.AttemptAt)
	if o.LogEnd != "" && o.State != model.Succeeded {
		l.Runs.KeepLogEnd(&attempt, o.LogEnd)
	}
	if r.App != "" {
		tellOfRemote(l, r, attempt.Ended, o)
	}
	return &attempt
}

// conclude retries or ends a run whose attempt, with all its shards, has ended.
func conclude(l *ledger.Ledger, r *ledger.Run, o Outcome) {
	if o.State == model.Interrupted {
		restart(l, r, o)
		return
	}
	j := r.LockedJob
	wait, hasAttemptsLeft := j.Retry().Backoff(r.Retries+1, errFailed)
	switch {
	case o.State != model.Failed || !hasAttemptsLeft || o.Permanent || r.Canceling || r.IsOrphan():
		r.Ended = o.Ended
		l.End(r, o.State, o.Message)
	case r.Superseded != "":
		l.End(r, model.Canceled, r.Superseded)
	default:
		r.Retries++
		l.PlanRetry(r, l.Now.Add(max(wait, o.Postpone)), o.Message, false) // one shard may postpone while another fails
	}
}

var errFailed = errors.New("failed")

// restart plans another attempt for a run that was interrupted, unless something forbids it.
func restart(l *ledger.Ledger, r *ledger.Run, o Outcome) {
	switch j := r.LockedJob; {
	case r.Canceling: // one shard was interrupted, and the run was canceled before the others ended
		l.End(r, model.Canceled, r.Message)
	case j.Spec.AtMostOnce && !o.Unstarted:
		giveUp(l, r, o.Message+"; the job runs at most once")
	case r.Interruptions+1 >= maxInterruptions:
		giveUp(l, r, fmt.Sprintf("%s; given up after %d interruptions", o.Message, maxInterruptions))
	case r.IsOrphan():
		l.End(r, model.Canceled, o.Message+"; "+ledger.JobDeleted)
	case r.Superseded != "":
		l.End(r, model.Canceled, r.Superseded)
	default:
		if !o.Unstarted {
			r.Interruptions++
		}
		l.PlanRetry(r, l.Now.Add(o.Postpone), o.Message, false) // Postpone is zero unless a shard asked for it
	}
}

// giveUp fails an interrupted run. It tells the error handler, because no handler has
// returned an error that would.
func giveUp(l *ledger.Ledger, r *ledger.Run, message string) {
	l.End(r, model.Failed, message)
	l.TellFailure(ledger.EventRun(r.Run), errorhandling.Permanent(errors.New(message)))
}

// Postpone makes a running run wait for d, and then go on with the same attempt.
func Postpone(l *ledger.Ledger, r *ledger.Run, d time.Duration) {
	switch {
	case r.Canceling:
		l.End(r, model.Canceled, r.Message)
	case r.IsOrphan():
		l.End(r, model.Canceled, ledger.JobDeleted)
	case r.Superseded != "":
		l.End(r, model.Canceled, r.Superseded)
	case r.App != "" && r.Owner != "":
		awaitWorker(l, r, d)
	default:
		r.AttemptAt = time.Time{}
		l.PlanRetry(r, l.Now.Add(d), "postponed by "+when.Format(d), false)
	}
}

// awaitWorker postpones a remote run that no worker has seen. Its attempt has not
// started, so it does not count against a rate. A request keeps its slot, or all that
// wait behind it would be claimed in vain.
func awaitWorker(l *ledger.Ledger, r *ledger.Run, d time.Duration) {
	for _, window := range l.Windows(r) {
		window.Undo(r.AttemptAt)
	}
	if wasNeverSent(r) {
		r.Started = time.Time{}
	}
	r.AttemptAt = time.Time{}
	l.PlanRetry(r, l.Now.Add(d), "waiting for a worker", true)
}
