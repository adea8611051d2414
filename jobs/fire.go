package jobs

import (
	"fmt"
	"time"

	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/internal/missed"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/timeutil"
)

// A claim starts what is due on behalf of one node.
type claim struct {
	*ledger
	owner  string   // the node's ID
	room   int      // how many more runs it may start or record
	missed []string // the jobs for which it has recorded missed times
}

// nextTime is the job's next planned time, with the priority of that trigger.
func (j *entry) nextTime() (next time.Time, priority int) {
	if j.paused() || j.row.Deleted {
		return next, 0
	}
	for i, c := range j.cursors {
		if !c.next.IsZero() && (next.IsZero() || c.next.Before(next) || c.next.Equal(next) && j.plans[i].Priority > priority) {
			next, priority = c.next, j.plans[i].Priority
		}
	}
	return next, priority
}

// waits reports whether new runs can only wait for the running ones to end.
func (j *entry) waits() bool {
	return j.Running > 0 && (j.overlap() == WaitOverlap || j.overlap() == ReplaceOverlap && j.Replacing)
}

// catchingUp reports whether next was due before the running run began. Such a
// time is no overlap to skip or to make way for, if every time is to be run.
func (j *entry) catchingUp(next time.Time) bool {
	return j.Running > 0 && j.job.Missed == RunAllMissed && j.overlap() != AllowOverlap && hasCome(next, j.BusySince)
}

// planWake works out when a node next has something to do for the job.
func (j *entry) planWake() {
	if j.broken == nil {
		j.Queue, j.App, j.Cursors = j.queue(), j.job.App, encodeCursors(j.cursors)
		j.NextAt, j.Priority = j.nextTime()
	} else if j.WakeAt.After(j.stored.WakeAt) && !j.stored.WakeAt.IsZero() {
		return // put off by fire
	}
	if j.Running == 0 {
		j.Replacing, j.RetryAt = false, time.Time{}
	}
	if j.Queued == 0 {
		j.QueuedAt = time.Time{}
	}
	j.WakeAt = j.RetryAt
	if !j.waits() {
		j.WakeAt = earliest(j.WakeAt, j.QueuedAt)
		if !j.catchingUp(j.NextAt) {
			j.WakeAt = earliest(j.WakeAt, j.NextAt)
		}
	}
}

// brokenPause is how long a job is left alone that this node cannot read.
const brokenPause = 10 * time.Second

// fire does what is due for one job, within the room that is left.
func (c *claim) fire(j *entry) {
	if j.broken != nil {
		j.WakeAt = c.now.Add(brokenPause)
		c.notify(func() { c.s.report(0, facade.Run{Task: j.job.Name, Planned: j.NextAt}, j.broken) })
		return
	}
	if hasCome(j.RetryAt, c.now) {
		j.RetryAt = c.takeWaiting(j, Retrying, c.room, func(r *openRun) bool { c.start(r); return true })
	}
	next, _ := j.nextTime()
	if hasCome(next, c.now) && next.Before(j.QueuedAt) {
		c.fireTriggers(j)
	}
	if j.Queued > 0 && hasCome(j.QueuedAt, c.now) && !j.waits() {
		limit := c.room
		if j.overlap() == WaitOverlap || j.overlap() == ReplaceOverlap {
			limit = min(limit, 1)
		}
		j.QueuedAt = c.takeWaiting(j, Queued, limit, c.startQueued)
	}
	c.fireTriggers(j)
}

// takeWaiting offers up to limit due runs to take, and returns when the first of
// the rest is due.
func (c *claim) takeWaiting(j *entry, state State, limit int, take func(*openRun) bool) time.Time {
	for i, r := range c.load(storage.OpenFilter{JobID: j.JobID, State: string(state), Limit: limit + 1}) {
		if i == limit || r.DueAt.After(c.now) || !take(r) {
			return r.DueAt
		}
	}
	return time.Time{}
}

func (c *claim) startQueued(r *openRun) bool {
	if !c.makeWay(r.entry) {
		return false
	}
	if r.entry.skips() {
		c.room--
		c.skip(r, ErrOverlap)
	} else {
		c.start(r)
	}
	return true
}

func (j *entry) skips() bool { return j.Running > 0 && j.overlap() == SkipOverlap }

// makeWay applies the overlap policy, and reports whether a new run can be
// started or skipped now.
func (c *claim) makeWay(j *entry) bool {
	if j.Running > 0 && j.overlap() == ReplaceOverlap && !j.Replacing {
		if len(c.started) > 0 && c.started[len(c.started)-1].entry == j {
			return false // a run cannot be canceled before it is stored
		}
		for _, state := range []State{Running, Retrying} {
			for _, r := range c.load(storage.OpenFilter{JobID: j.JobID, State: string(state)}) {
				c.cancel(r, "replaced by a newer run")
			}
		}
		j.Replacing = j.Running > 0
	}
	return !j.waits()
}

func (c *claim) fireTriggers(j *entry) {
	for c.room > 0 {
		first, _ := j.nextTime()
		if !hasCome(first, c.now) || j.catchingUp(first) || !c.makeWay(j) {
			return
		}
		decision := j.missedPolicy().Decide(j.joinedTimes(j.dueTriggers(c.now)), first, c.now)
		planned, skips := decision.Planned.UTC(), j.skips()
		for _, i := range j.dueTriggers(planned) {
			j.plans[i].pass(&j.cursors[i], planned, c.now, decision.Run && !skips)
		}
		j.Latest = latest(j.Latest, planned)
		if decision.Missed > 0 {
			c.miss(j, first, decision)
		}
		switch {
		case !decision.Run:
			c.room--
		case skips:
			c.room--
			c.skip(c.newRun(j, ByTrigger, planned), ErrOverlap)
		default:
			c.start(c.newRun(j, ByTrigger, planned))
		}
	}
}

// dueTriggers returns their indexes.
func (j *entry) dueTriggers(now time.Time) (due []int) {
	for i, c := range j.cursors {
		if hasCome(c.next, now) {
			due = append(due, i)
		}
	}
	return due
}

// joinedTimes makes one rule of some triggers, so that the missed-run policy
// applies to the job as a whole.
func (j *entry) joinedTimes(triggers []int) timeutil.Rule {
	rules := mapped(triggers, func(i int) timeutil.Rule {
		rule := remaining{first: j.cursors[i].next}
		if j.plans[i].repeats() {
			rule.rest = j.plans[i].rule(&j.cursors[i])
		}
		return rule
	})
	if len(rules) == 1 {
		return rules[0]
	}
	union, _ := timeutil.Union(rules...) // they are there, and have times of their own
	return union
}

// remaining is a trigger's times from its cursor on.
type remaining struct {
	first time.Time
	rest  timeutil.Rule // nil if there is only the first
}

func (r remaining) Next(after time.Time) time.Time {
	switch {
	case after.Before(r.first):
		return r.first
	case r.rest == nil:
		return time.Time{}
	}
	return r.rest.Next(after)
}

func (r remaining) Period() time.Duration { return missed.Period(r.rest) }

func (c *claim) miss(j *entry, first time.Time, decision missed.Decision) {
	r := c.newRun(j, ByTrigger, first)
	r.Count, c.missed = decision.Missed, append(c.missed, j.job.Name)
	if decision.Run {
		c.end(r, Missed, "the run planned for "+decision.Planned.UTC().Format(time.RFC3339Nano)+" stands in")
	} else {
		c.end(r, Missed, fmt.Sprintf("over %v late", Duration(j.missedPolicy().Threshold)))
	}
	c.notifyEvent(r, facade.Missed, nil)
}

// start begins the run's next attempt on the claiming node.
func (c *claim) start(r *openRun) {
	j := r.entry
	if r.is(Queued) {
		j.Queued--
	}
	switch {
	case r.Attempt == 0:
		j.Running++
		r.Attempt, r.Started, j.BusySince = 1, c.now, c.now
	case !r.postponed():
		r.Attempt++
		r.LastID++
	}
	r.set(Running)
	r.App, r.Handler = j.job.App, j.job.Handler
	r.Owner, r.Node, r.Worker, r.AttemptAt, r.Message = c.owner, c.s.nodeName, "", c.now, ""
	c.started = append(c.started, r)
	c.room--
}
