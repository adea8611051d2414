package claim

import (
	"time"

	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/internal/missed"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/trigger"
	"github.com/punctual/punctual/jobs/internal/when"
	"github.com/punctual/punctual/jobs/model"
)

// fireTriggers deals with the job's planned times that have come: each is run, skipped
// or recorded as missed.
func (c *Claim) fireTriggers(j *ledger.Job) {
	for c.roomFor(j) > 0 {
		first, _ := j.NextTime()
		if !when.HasCome(first, c.Now) || j.IsCatchingUp(first) || !c.makeWay(j) {
			return
		}
		if c.missRestoredTimes(j, first) {
			continue
		}
		overdue := c.Overdue(j, dueTriggers(j, c.Now))
		decision := j.MissedPolicy().Decide(overdue, first, c.Now)
		planned, skips := decision.Planned.UTC(), skipsNewRuns(j)
		c.passTriggers(j, planned, decision.Run && !skips)
		if decision.Missed > 0 {
			c.recordMissed(j, first, decision, overdue)
		}
		switch {
		case !decision.Run:
			c.Room--
		case skips:
			c.Room--
			c.Skip(c.Runs.New(j, model.ByTrigger, planned), facade.ErrOverlap)
		default:
			c.start(c.Runs.New(j, model.ByTrigger, planned))
		}
		if c.TimesLeft <= 0 {
			return // the next claim goes on
		}
	}
}

// passTriggers moves the job's triggers on to their first times after planned. ran says that
// planned gets a run, which counts against a trigger's limit.
func (c *Claim) passTriggers(j *ledger.Job, planned time.Time, ran bool) {
	for _, i := range dueTriggers(j, planned) {
		j.Plans[i].Pass(&j.Cursors[i], planned, c.Now, ran)
	}
	j.Latest = when.Latest(j.Latest, planned)
}

// dueTriggers returns the indexes of the triggers whose next time has come by now.
func dueTriggers(j *ledger.Job, now time.Time) (due []int) {
	for i, cursor := range j.Cursors {
		if when.HasCome(cursor.Next, now) {
			due = append(due, i)
		}
	}
	return due
}

func (c *Claim) recordMissed(j *ledger.Job, first time.Time, decision missed.Decision, overdue *trigger.Overdue) {
	r := c.Runs.New(j, model.ByTrigger, first)
	r.Count = decision.Missed
	message := "over " + when.Format(j.MissedPolicy().Threshold) + " late"
	if decision.Run {
		message = "the run planned for " + decision.Planned.UTC().Format(time.RFC3339Nano) + " stands in"
	}
	c.miss(r, message+overdue.Note())
}

func (c *Claim) miss(r *ledger.Run, message string) {
	c.Miss(r, message)
	c.Missed = append(c.Missed, r.Job)
}
