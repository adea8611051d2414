package ledger

import (
	"time"

	"github.com/punctual/punctual/jobs/internal/trigger"
	"github.com/punctual/punctual/jobs/internal/when"
)

// planWake sets WakeAt, the time at which a node next has something to do for the job. It
// also sets the other fields of the schedule that follow from the cursors and the counts.
func (j *Job) planWake(now time.Time) {
	if j.Broken == nil {
		j.startStrandedDelays(now)
		j.Queue, j.App = j.QueueName(), j.Spec.App
		j.CursorText = trigger.EncodeCursors(j.Cursors)
		j.NextAt, j.Priority = j.NextTime()
		j.TriggersEnded = j.triggersHaveEnded()
	} else if j.WakeAt.After(j.stored.WakeAt) && !j.stored.WakeAt.IsZero() {
		return // this node cannot parse the job, and its claim has set a later WakeAt
	}
	if j.Running == 0 {
		j.Replacing = false
	}
	if j.Running+j.Serving == 0 {
		j.RetryAt = time.Time{}
	}
	if j.Queued == 0 {
		j.QueuedAt = time.Time{}
	}

	j.WakeAt = when.Earliest(j.RetryAt, j.requestWake(now))
	if !j.HoldsBackRuns() {
		j.WakeAt = when.Earliest(j.WakeAt, j.QueuedAt)
		if !j.IsCatchingUp(j.NextAt) {
			j.WakeAt = when.Earliest(j.WakeAt, j.NextAt)
		}
	}
	if j.Spec.Rate.Starts > 0 || j.Starts != "" {
		j.Starts = j.Window(now).Text(now)
		if !j.WakeAt.IsZero() {
			j.WakeAt = when.Latest(j.WakeAt, j.Window(now).OpensAt())
		}
	}
}

// requestWake is when a node can next start one of the job's requests. Claims take jobs in
// the order of their wakes. So a job that was due and has not been served keeps its old
// wake, and one that has been served gets now. Its backlog then holds up no other job.
func (j *Job) requestWake(now time.Time) time.Time {
	next := when.Earliest(j.Line.Turn.DueAt, j.TenantsAt)
	switch {
	case next.IsZero() || j.IsPaused() || j.FreeSlots() == 0:
		return time.Time{}
	case !j.WasServed && when.HasCome(j.stored.WakeAt, now) && when.HasCome(next, now):
		return j.stored.WakeAt
	}
	return when.Latest(next, now)
}

// triggersHaveEnded reports whether the job has triggers, and none of them has a time left.
// A trigger that is switched off with "-" has not ended.
func (j *Job) triggersHaveEnded() bool {
	for i, c := range j.Cursors {
		if !c.Spent() || j.Plans[i].Off() {
			return false
		}
	}
	return len(j.Cursors) > 0
}
