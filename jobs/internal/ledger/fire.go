package ledger

import (
	"fmt"
	"time"

	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/internal/missed"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/trigger"
	"github.com/punctual/punctual/jobs/internal/when"
)

// nextTime is the job's next planned time, with the priority of that trigger.
func (j *entry) nextTime() (next time.Time, priority int) {
	if j.paused() || j.row.Deleted {
		return next, 0
	}
	for i, c := range j.cursors {
		if !c.Next.IsZero() && (next.IsZero() || c.Next.Before(next) || c.Next.Equal(next) && j.plans[i].Priority > priority) {
			next, priority = c.Next, j.plans[i].Priority
		}
	}
	return next, priority
}

// waits reports whether new runs can only wait for the running ones to end.
func (j *entry) waits() bool {
	if j.Running == 0 || j.Spec.Overlap == allowOverlap {
		return j.full()
	}
	return j.Spec.Overlap == waitOverlap || j.Replacing
}

// catchingUp reports whether next was due before the running run began. Such a
// time is no overlap to skip or to make way for, if every time is to be run.
func (j *entry) catchingUp(next time.Time) bool {
	return j.Running > 0 && j.runsEveryTime() && j.Spec.Overlap != allowOverlap && when.HasCome(next, j.BusySince)
}

func (j *entry) runsEveryTime() bool {
	return j.Spec.Missed.Mode == missed.RunAll || j.Spec.Missed.Mode == missed.RunWithin
}

// planWake works out when a node next has something to do for the job.
func (j *entry) planWake(now time.Time) {
	if j.broken == nil {
		j.Queue, j.App, j.Cursors = j.queue(), j.Spec.App, trigger.EncodeCursors(j.cursors)
		j.NextAt, j.Priority = j.nextTime()
		j.TriggersEnded = j.triggersHaveEnded()
	} else if j.WakeAt.After(j.stored.WakeAt) && !j.stored.WakeAt.IsZero() {
		return // put off by fire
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
	if !j.waits() {
		j.WakeAt = when.Earliest(j.WakeAt, j.QueuedAt)
		if !j.catchingUp(j.NextAt) {
			j.WakeAt = when.Earliest(j.WakeAt, j.NextAt)
		}
	}
}

// brokenPause is how long a job is left alone that this node cannot read.
const brokenPause = 10 * time.Second

// fire does what is due for one job, within the room that is left.
func (c *Claim) fire(j *entry) {
	if j.broken != nil {
		j.WakeAt = c.Now.Add(brokenPause)
		c.notify(func() { c.book.Report(0, facade.Run{Task: j.Spec.Name, Planned: j.NextAt}, j.broken) })
		return
	}
	if when.HasCome(j.RetryAt, c.Now) {
		j.RetryAt = c.takeWaiting(j, storage.OpenFilter{State: string(Retrying), DueFrom: j.RetryAt}, c.Room, func(r *Run) bool { c.start(r); return true })
	}
	next, _ := j.nextTime()
	if when.HasCome(next, c.Now) && next.Before(j.QueuedAt) {
		c.fireTriggers(j)
	}
	if j.Queued > 0 && when.HasCome(j.QueuedAt, c.Now) && !j.waits() {
		limit := c.Room
		if j.Spec.Overlap == waitOverlap || j.Spec.Overlap == replaceOverlap {
			limit = min(limit, 1)
		}
		j.QueuedAt = c.takeWaiting(j, storage.OpenFilter{State: string(Queued), DueFrom: j.QueuedAt}, limit, c.startQueued)
	}
	c.fireTriggers(j)
	c.serve(j)
}

// takeWaiting offers up to limit due runs to take, and returns when the first of
// the rest is due.
func (c *Claim) takeWaiting(j *entry, filter storage.OpenFilter, limit int, take func(*Run) bool) time.Time {
	filter.JobID, filter.Limit = j.JobID, limit+1
	for i, r := range c.load(filter) {
		if i == limit || r.DueAt.After(c.Now) || !take(r) {
			return r.DueAt
		}
	}
	return time.Time{}
}

func (c *Claim) startQueued(r *Run) bool {
	if r.Backfill && r.Entry.Running > 0 {
		r.Entry.Replacing = true // it waits: to skip or replace would undo the backfill
	}
	if !c.makeWay(r.Entry) {
		return false
	}
	if r.Entry.skips() {
		c.Room--
		c.skip(r, check.ErrOverlap)
	} else {
		c.start(r)
	}
	return true
}

func (j *entry) skips() bool { return j.Running > 0 && j.Spec.Overlap == skipOverlap }

// makeWay applies the overlap policy, and reports whether a new run can be
// started or skipped now.
func (c *Claim) makeWay(j *entry) bool {
	if j.Running > 0 && j.Spec.Overlap == replaceOverlap && !j.Replacing {
		if len(c.Started) > 0 && c.Started[len(c.Started)-1].Entry == j {
			return false // a run cannot be canceled before it is stored
		}
		for _, state := range []State{Running, Retrying} {
			for _, r := range c.load(storage.OpenFilter{JobID: j.JobID, State: string(state)}) {
				if !r.isRequest() {
					c.cancel(r, "replaced by a newer run")
				}
			}
		}
		j.Replacing = j.Running > 0
	}
	return !j.waits()
}

func (c *Claim) fireTriggers(j *entry) {
	for c.Room > 0 {
		first, _ := j.nextTime()
		if !when.HasCome(first, c.Now) || j.catchingUp(first) || !c.makeWay(j) {
			return
		}
		overdue := c.overdue(j, j.dueTriggers(c.Now))
		decision := j.Spec.Missed.Decide(overdue, first, c.Now)
		planned, skips := decision.Planned.UTC(), j.skips()
		for _, i := range j.dueTriggers(planned) {
			j.plans[i].Pass(&j.cursors[i], planned, c.Now, decision.Run && !skips)
		}
		j.Latest = when.Latest(j.Latest, planned)
		if decision.Missed > 0 {
			c.miss(j, first, decision, overdue)
		}
		switch {
		case !decision.Run:
			c.Room--
		case skips:
			c.Room--
			c.skip(c.newRun(j, ByTrigger, planned), check.ErrOverlap)
		default:
			c.start(c.newRun(j, ByTrigger, planned))
		}
		if c.steps <= 0 {
			return // the next claim goes on
		}
	}
}

// dueTriggers returns their indexes.
func (j *entry) dueTriggers(now time.Time) (due []int) {
	for i, c := range j.cursors {
		if when.HasCome(c.Next, now) {
			due = append(due, i)
		}
	}
	return due
}

// maxSteps is how many planned times one transaction works out one by one. It
// keeps the cost of a catch-up from growing with the gap.
const maxSteps = 200_000

// overdue makes one rule of a job's triggers with the given indexes.
func (l *Ledger) overdue(j *entry, triggers []int) *trigger.Overdue {
	overdue := &trigger.Overdue{Steps: &l.steps}
	for _, i := range triggers {
		overdue.Add(&j.plans[i], &j.cursors[i])
	}
	return overdue
}

// countNote ends the message of a record whose count is a lower bound.
func countNote(overdue *trigger.Overdue) string {
	if overdue.Short {
		return "; there were too many times to count them all"
	}
	return ""
}

func (c *Claim) miss(j *entry, first time.Time, decision missed.Decision, overdue *trigger.Overdue) {
	r := c.newRun(j, ByTrigger, first)
	r.Count, c.Missed = decision.Missed, append(c.Missed, j.Spec.Name)
	if decision.Run {
		c.end(r, Missed, "the run planned for "+decision.Planned.UTC().Format(time.RFC3339Nano)+" stands in"+countNote(overdue))
	} else {
		c.end(r, Missed, fmt.Sprintf("over %v late", when.Format(j.Spec.Missed.Threshold))+countNote(overdue))
	}
	c.notifyEvent(r, facade.Missed, nil)
}

// start begins the run's next attempt on the claiming node.
func (c *Claim) start(r *Run) {
	j := r.Entry
	if r.is(Queued) {
		j.Queued--
	}
	r.takeSlot()
	switch {
	case r.Attempt == 0 && r.isRequest():
		r.Attempt, r.Started = 1, c.Now
	case r.Attempt == 0:
		r.Attempt, r.Started, j.BusySince = 1, c.Now, c.Now
		j.Replacing = r.Backfill // others wait for a backfill, whatever the overlap policy
	case !r.postponed():
		r.Attempt++
		r.LaterID = c.newAttemptID(r)
	}
	r.set(Running)
	r.App, r.Handler = j.Spec.App, j.Spec.Handler
	r.Owner, r.Node, r.Worker, r.AttemptAt, r.Message = c.Owner, c.book.NodeName, "", c.Now, ""
	c.Started = append(c.Started, r)
	c.Room--
}
