package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
)

// An Outcome is how an attempt ended.
type Outcome struct {
	State     State
	Message   string
	Permanent bool          // a failure that is not to be retried
	Unstarted bool          // interrupted before the handler was called
	Postpone  time.Duration // set instead of an end
	Ended     time.Time     // zero means now
	Err       error         // from a handler on this node
}

// maxInterruptions stops a run that kills every node that takes it.
const maxInterruptions = 25

var errFailed = errors.New("failed")

// settle ends the present attempt of a run that has no open shards.
func (l *Ledger) settle(r *Run, o Outcome) {
	o = r.asAsked(o)
	attempt := l.endAttempt(r, shard{ID: r.AttemptID(), Worker: r.Worker}, o)
	l.conclude(r, o)
	// A run that is one attempt tells all about it.
	if State(r.State).Open() || r.LastID > 0 {
		l.attempts = append(l.attempts, attempt)
	}
}

// asAsked makes a failure a cancellation if one was asked for.
func (r *Run) asAsked(o Outcome) Outcome {
	if r.Canceling && o.State != Succeeded && o.State != Skipped {
		o.State, o.Message = Canceled, cmp.Or(r.Message, o.Message)
	}
	return o
}

func (l *Ledger) endAttempt(r *Run, p shard, o Outcome) *storage.Attempt {
	attempt := &storage.Attempt{
		ID: p.ID, RunID: r.ID, Number: r.Attempt, Shard: p.Shard, Node: r.Node, Worker: p.Worker,
		State: string(o.State), Message: o.Message, Started: r.AttemptAt, Ended: when.Latest(cmp.Or(o.Ended, l.Now), r.AttemptAt),
	}
	if r.App != "" {
		l.notifyRemote(r, attempt, o)
	}
	return attempt
}

// conclude retries or ends a run whose attempt, with all its shards, has ended.
func (l *Ledger) conclude(r *Run, o Outcome) {
	j := r.Entry
	switch {
	case o.State == Interrupted && r.Canceling: // asked for after a shard was lost
		l.end(r, Canceled, r.Message)
	case o.State == Interrupted && j.Spec.AtMostOnce && !o.Unstarted:
		l.giveUp(r, o.Message+"; the job runs at most once")
	case o.State == Interrupted && r.Interruptions+1 >= maxInterruptions:
		l.giveUp(r, fmt.Sprintf("%s; given up after %d interruptions", o.Message, maxInterruptions))
	case o.State == Interrupted && j.row.Deleted:
		l.end(r, Canceled, o.Message+"; "+jobDeleted)
	case o.State == Interrupted:
		if !o.Unstarted {
			r.Interruptions++
		}
		l.retryAt(r, l.Now.Add(o.Postpone), o.Message) // only shards are interrupted and postponed
	default:
		wait, again := j.Spec.Retry.Backoff(r.Retries+1, errFailed)
		if again && o.State == Failed && !o.Permanent && !r.Canceling && !j.row.Deleted {
			r.Retries++
			l.retryAt(r, when.Earliest(l.Now.Add(wait), storage.MaxTime), o.Message)
			return
		}
		r.Ended = o.Ended
		l.end(r, o.State, o.Message)
	}
}

const jobDeleted = "the job was deleted"

// giveUp fails a run that no handler has failed, and so none has reported.
func (l *Ledger) giveUp(r *Run, message string) {
	l.end(r, Failed, message)
	l.notify(func() { l.book.Report(r.ID, EventRun(r.Run), errorhandling.Permanent(errors.New(message))) })
}

func (l *Ledger) retryAt(r *Run, at time.Time, message string) {
	r.set(Retrying)
	r.waitUntil(at)
	r.Owner, r.Message, r.Stuck = "", message, false
}

// end gives a run its final state.
func (l *Ledger) end(r *Run, state State, message string) {
	j := r.Entry
	if r.is(Queued) {
		j.Queued--
	} else if r.Attempt > 0 {
		r.leaveSlot()
	}
	r.set(state)
	r.Stuck, r.Unserved = false, false
	if r.Key != "" {
		j.freed = append(j.freed, r.Key)
	}
	r.Message, r.Ended, r.Canceling = check.Clip(message, check.MaxMessage), when.Latest(cmp.Or(r.Ended, l.Now), r.Started), false
	for i := range j.cursors {
		if c := &j.cursors[i]; r.Cause == string(ByTrigger) && r.Attempt > 0 && c.Awaiting.Equal(r.Planned) {
			j.plans[i].Delay(c, r.Ended)
		}
	}
	l.noteForAlerts(r)
	switch state {
	case Succeeded:
		j.Failures, j.FailedAt = 0, time.Time{}
	case Failed:
		j.Failures, j.FailedAt = j.Failures+1, r.Ended
	}
	if r.leadsOn() {
		l.ended = append(l.ended, r)
	}
	l.notifyEnd(r)
}

func (l *Ledger) skip(r *Run, reason error) {
	l.end(r, Skipped, reason.Error())
	l.notifyEvent(r, facade.Skipped, reason)
}

// cancel ends a waiting run, and asks a running one to stop.
func (l *Ledger) cancel(r *Run, reason string) {
	switch {
	case r.is(Queued) || r.is(Retrying):
		l.end(r, Canceled, reason)
	case r.is(Running) && !r.Canceling:
		r.Canceling, r.Message, r.changed = true, reason, true
		l.canceled = append(l.canceled, r.AttemptID())
	}
}

// queue makes a new run wait for a node from now on.
func (l *Ledger) queue(r *Run) {
	r.set(Queued)
	r.Ready, r.DueAt = l.Now, l.Now
	r.Entry.Queued++
	r.Entry.QueuedAt = when.Earliest(r.Entry.QueuedAt, l.Now)
}

var errPaused = check.Refuse(facade.ErrPaused, "the job was paused")
