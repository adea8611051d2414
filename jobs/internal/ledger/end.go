package ledger

import (
	"cmp"
	"time"

	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
	"github.com/punctual/punctual/jobs/model"
)

// JobDeleted is the message of a run that ends because its job is gone.
const JobDeleted = "the job was deleted"

// ErrPaused is why the runs of a paused job are skipped.
var ErrPaused = check.Refuse(facade.ErrPaused, "the job was paused")

// End gives a run its final state, and updates its job's counts, failures and fixed delays.
// It leaves the run's key and its children in l.Pending, for packages requests and flows.
func (l *Ledger) End(r *Run, state model.State, message string) {
	j := r.LockedJob
	l.become(r, state, false)
	r.Stuck, r.Unserved, r.Canceling = false, false, false
	r.Message = check.Clip(message, check.MaxMessage)
	r.Ended = when.Latest(cmp.Or(r.Ended, l.Now), r.Started)

	if r.Followed {
		l.Pending.FreedKeys = append(l.Pending.FreedKeys, storage.Name{JobID: j.JobID, Text: r.Key})
	}
	// A root that had no attempt, or is an orphan, starts no flow, so no join waits for it.
	isInFlow := r.Flow != 0 || r.Attempt > 0 && !r.IsOrphan()
	if isInFlow && len(j.Spec.Children) > 0 && !j.Row.Deleted {
		l.Pending.Ended = append(l.Pending.Ended, r)
	}
	j.startFixedDelays(r, l.Now)
	cleared := j.countOutcome(r, l.Now)
	if !storage.IsSystem(r.Job) {
		l.Runs.alerts = append(l.Runs.alerts, alertsFor(r, cleared, l.Now)...)
		l.tellEnd(r)
	}
}

// countOutcome updates the job's failures for a run that has ended, and returns how many the
// run has cleared. A success clears none if one of them has a later planned time: rerunning
// last week's run must not hide today's failure.
func (j *Job) countOutcome(r *Run, now time.Time) (cleared int) {
	switch {
	case r.IsOrphan(): // a deleted job must not count as failing, nor hand failures to a new job of its name
	case r.State == model.Failed:
		j.Failures++
		j.FailedFor = when.Latest(j.FailedFor, when.Earliest(r.Planned, now)) // a clock that was ahead may have planned it
		j.FailedAt, j.FailedRun = r.Ended, r.ID
	case r.State == model.Succeeded && !r.Planned.Before(j.FailedFor):
		cleared = j.Failures
		j.ClearFailures()
	}
	return cleared
}

// ClearFailures makes the job count as not failing.
func (j *Job) ClearFailures() {
	j.Failures, j.FailedRun = 0, 0
	j.FailedFor, j.FailedAt = time.Time{}, time.Time{}
}

// Skip ends a run that has not started.
func (l *Ledger) Skip(r *Run, reason error) {
	l.End(r, model.Skipped, reason.Error())
	l.TellEvent(r, facade.Skipped, reason)
}

// Miss ends a run that is not running as missed.
func (l *Ledger) Miss(r *Run, message string) {
	l.End(r, model.Missed, message)
	l.TellEvent(r, facade.Missed, nil)
}

// Cancel ends a waiting run, and asks a running one to stop.
func (l *Ledger) Cancel(r *Run, reason string) {
	switch {
	case r.IsWaiting():
		l.End(r, model.Canceled, reason)
	case r.State == model.Running && !r.Canceling:
		r.Canceling, r.Message, r.isChanged = true, reason, true
		l.News.Canceled = append(l.News.Canceled, r.AttemptID())
	}
}
