package jobs

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// An outcome is how an attempt ended.
type outcome struct {
	state     State
	message   string
	permanent bool          // a failure that is not to be retried
	unstarted bool          // interrupted before the handler was called
	postpone  time.Duration // set instead of an end
	ended     time.Time     // zero means now
	err       error         // from a handler on this node
}

// maxInterruptions stops a run that kills every node that takes it.
const maxInterruptions = 25

var errFailed = errors.New("failed")

// settle ends the present attempt of a run that has no open shards.
func (l *ledger) settle(r *openRun, o outcome) {
	o = r.asAsked(o)
	attempt := l.endAttempt(r, part{Seq: r.LastID, Worker: r.Worker}, o)
	l.conclude(r, o)
	// A run that is one attempt tells all about it.
	if State(r.State).Open() || r.LastID > 0 {
		l.attempts = append(l.attempts, attempt)
	}
}

// asAsked makes a failure a cancellation if one was asked for.
func (r *openRun) asAsked(o outcome) outcome {
	if r.Canceling && o.state != Succeeded && o.state != Skipped {
		o.state, o.message = Canceled, cmp.Or(r.Message, o.message)
	}
	return o
}

func (l *ledger) endAttempt(r *openRun, p part, o outcome) *storage.Attempt {
	attempt := &storage.Attempt{
		ID: attemptID(r.ID, p.Seq), RunID: r.ID, Number: r.Attempt, Shard: p.Shard, Node: r.Node, Worker: p.Worker,
		State: string(o.state), Message: o.message, Started: r.AttemptAt, Ended: latest(cmp.Or(o.ended, l.now), r.AttemptAt),
	}
	if r.App != "" {
		l.notifyRemote(r, attempt, o)
	}
	return attempt
}

// conclude retries or ends a run whose attempt, with all its shards, has ended.
func (l *ledger) conclude(r *openRun, o outcome) {
	j := r.entry
	switch {
	case o.state == Interrupted && r.Canceling: // asked for after a shard was lost
		l.end(r, Canceled, r.Message)
	case o.state == Interrupted && j.job.AtMostOnce && !o.unstarted:
		l.giveUp(r, o.message+"; the job runs at most once")
	case o.state == Interrupted && r.Interruptions+1 >= maxInterruptions:
		l.giveUp(r, fmt.Sprintf("%s; given up after %d interruptions", o.message, maxInterruptions))
	case o.state == Interrupted && j.row.Deleted:
		l.end(r, Canceled, o.message+"; "+jobDeleted)
	case o.state == Interrupted:
		if !o.unstarted {
			r.Interruptions++
		}
		l.retryAt(r, l.now, o.message)
	default:
		wait, again := j.retry().Backoff(r.Retries+1, errFailed)
		if again && o.state == Failed && !o.permanent && !r.Canceling && !j.row.Deleted {
			r.Retries++
			l.retryAt(r, earliest(l.now.Add(wait), storage.MaxTime), o.message)
			return
		}
		r.Ended = o.ended
		l.end(r, o.state, o.message)
	}
}

const jobDeleted = "the job was deleted"

// giveUp fails a run that no handler has failed, and so none has reported.
func (l *ledger) giveUp(r *openRun, message string) {
	l.end(r, Failed, message)
	l.notify(func() { l.s.report(r.ID, eventRun(r.Run), errorhandling.Permanent(errors.New(message))) })
}

func (l *ledger) retryAt(r *openRun, at time.Time, message string) {
	r.set(Retrying)
	r.Owner, r.DueAt, r.Message = "", at, message
	r.entry.RetryAt = earliest(r.entry.RetryAt, at)
}

// end gives a run its final state.
func (l *ledger) end(r *openRun, state State, message string) {
	j := r.entry
	if r.is(Queued) {
		j.Queued--
	} else if r.Attempt > 0 {
		j.Running--
	}
	r.set(state)
	r.Message, r.Ended, r.Canceling = clip(message, MaxMessage), latest(cmp.Or(r.Ended, l.now), r.Started), false
	for i := range j.cursors {
		if c := &j.cursors[i]; r.Cause == string(ByTrigger) && r.Attempt > 0 && c.awaiting.Equal(r.Planned) {
			j.plans[i].delay(c, r.Ended)
		}
	}
	switch state {
	case Succeeded:
		j.Failures, j.FailedAt = 0, time.Time{}
	case Failed:
		j.Failures, j.FailedAt = j.Failures+1, r.Ended
	}
	l.notifyEnd(r)
}

func (l *ledger) skip(r *openRun, reason error) {
	l.end(r, Skipped, reason.Error())
	l.notifyEvent(r, facade.Skipped, reason)
}

// cancel ends a waiting run, and asks a running one to stop.
func (l *ledger) cancel(r *openRun, reason string) {
	switch {
	case r.is(Queued) || r.is(Retrying):
		l.end(r, Canceled, reason)
	case r.is(Running) && !r.Canceling:
		r.Canceling, r.Message, r.changed = true, reason, true
		l.canceled = append(l.canceled, attemptID(r.ID, r.LastID))
	}
}

// enqueue adds a run that no trigger has planned.
func (l *ledger) enqueue(j *entry, cause Cause) *openRun {
	r := l.newRun(j, cause, l.now)
	r.set(Queued)
	j.Queued++
	j.QueuedAt = earliest(j.QueuedAt, l.now)
	return r
}

var errPaused = errors.New("the job was paused")

// startChildren queues the children of each run that has succeeded. If some are
// not locked, it returns their IDs instead.
func (l *ledger) startChildren() (unlocked []int64) {
	var parents []*openRun
	var names []string
	for _, r := range l.touched {
		if r.is(Succeeded) && len(r.entry.job.Children) > 0 && !r.entry.row.Deleted {
			parents, names = append(parents, r), append(names, r.entry.job.Children...)
		}
	}
	children := map[string]*entry{}
	for _, row := range l.tx.JobsByName(names) {
		if children[row.Name] = l.jobs[row.ID]; children[row.Name] == nil {
			unlocked = append(unlocked, row.ID)
		}
	}
	if len(unlocked) > 0 {
		return unlocked
	}
	for _, parent := range parents {
		for _, name := range parent.entry.job.Children {
			switch child := children[name]; {
			case child == nil || child.row.Deleted:
			case child.paused():
				l.skip(l.newRun(child, ByParent, l.now), errPaused)
			case child.Queued >= MaxQueued:
				l.skip(l.newRun(child, ByParent, l.now), ErrQueueFull)
			default:
				l.enqueue(child, ByParent)
			}
		}
	}
	return nil
}
