package claim

import (
	"time"

	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/settle"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
	"github.com/punctual/punctual/jobs/model"
)

// brokenPause is how long a claim puts off a job whose definition this node cannot parse.
const brokenPause = 10 * time.Second

// startOrdinary starts a job's due runs that are not requests: its retries, its
// queued runs and the times of its triggers.
func (c *Claim) startOrdinary(j *ledger.Job) {
	if j.Broken != nil {
		j.WakeAt = c.Now.Add(brokenPause)
		c.TellFailure(facade.Run{Task: j.Spec.Name, Planned: j.NextAt}, j.Broken)
		return
	}
	if when.HasCome(j.RetryAt, c.Now) {
		c.startRetries(j)
	}
	if next, _ := j.NextTime(); when.HasCome(next, c.Now) && next.Before(j.QueuedAt) {
		c.fireTriggers(j)
	}
	if j.Queued > 0 && when.HasCome(j.QueuedAt, c.Now) && !j.HoldsBackRuns() {
		limit := c.roomFor(j)
		if j.Overlap() == model.WaitOverlap || j.Overlap() == model.ReplaceOverlap {
			limit = min(limit, 1)
		}
		j.QueuedAt = c.takeWaiting(j, model.Queued, j.QueuedAt, limit, c.startQueued)
	}
	c.fireTriggers(j)
}

// startRetries starts the job's due runs that have kept their slots while they waited.
//
// A request among them has waited for a remote worker. It goes back to its line instead, since
// the job may have been paused or given other limits meanwhile. All such requests go back at
// once, whatever the room, so that no later request of their tenants overtakes them.
func (c *Claim) startRetries(j *ledger.Job) {
	someRest := false
	j.RetryAt = c.takeWaiting(j, model.Retrying, j.RetryAt, max(c.roomFor(j), 0)+j.Serving, func(r *ledger.Run) bool {
		if r.IsRequest && j.IsPaused() {
			settle.EndWait(c.Ledger, r) // so that its wait for a worker begins anew after the pause
		}
		switch {
		case !r.IsWaiting(): // EndWait has recorded it as missed
		case r.IsRequest:
			c.PlanRetry(r, r.AttemptDue, r.Message, false)
			someRest = true
		case c.roomFor(j) <= 0:
			return false
		default:
			c.start(r)
		}
		return true
	})
	if someRest {
		c.Runs.Flush() // a line finds its resting runs by a query
	}
}

// takeWaiting calls take for up to limit of the job's due runs in the given state, the
// earliest first, until take reports false. No such run is due before from. It returns when
// the first run that is left is due, or zero if none is left.
func (c *Claim) takeWaiting(j *ledger.Job, state model.State, from time.Time, limit int, take func(*ledger.Run) bool) time.Time {
	if limit <= 0 {
		return from
	}
	for i, r := range c.Runs.Load(storage.OpenFilter{JobID: j.JobID, State: state, DueFrom: from, Limit: limit + 1}) {
		if i == limit || r.AttemptDue.After(c.Now) || !take(r) {
			return r.AttemptDue
		}
	}
	return time.Time{}
}

// startQueued starts or skips a queued run, and reports false if it must wait.
func (c *Claim) startQueued(r *ledger.Run) bool {
	j := r.LockedJob
	if r.Backfill && j.Running > 0 {
		j.Replacing = true // holds back new runs, so that the overlap policy neither skips nor cancels part of the backfill
	}
	if !c.makeWay(j) {
		return false
	}
	if skipsNewRuns(j) {
		c.Room--
		c.Skip(r, facade.ErrOverlap)
	} else {
		c.start(r)
	}
	return true
}

func skipsNewRuns(j *ledger.Job) bool { return j.Running > 0 && j.Overlap() == model.SkipOverlap }

// makeWay applies the overlap policy, and reports whether a new run can be
// started or skipped now.
func (c *Claim) makeWay(j *ledger.Job) bool {
	if j.Running > 0 && j.Overlap() == model.ReplaceOverlap && !j.Replacing {
		if len(c.Started) > 0 && c.Started[len(c.Started)-1].LockedJob == j {
			return false // a run cannot be canceled before it is stored
		}
		for _, state := range []model.State{model.Running, model.Retrying} {
			for _, r := range c.Runs.Load(storage.OpenFilter{JobID: j.JobID, State: state}) {
				if !r.IsRequest {
					c.Cancel(r, "replaced by a newer run")
				}
			}
		}
		j.Replacing = j.Running > 0
	}
	return !j.HoldsBackRuns()
}
