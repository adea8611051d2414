package ledger

import (
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
)

// A Placement is what becomes of a remote run in the transaction that claims it.
// The zero value leaves the run with the node.
type Placement struct {
	Worker    string // that it is handed off to
	NeedsLane bool   // see HandOff

	// Problem is why no worker can have the run. It then waits for up to Wait, or
	// if that is zero, the attempt fails.
	Problem string
	Wait    time.Duration
}

// Place settles where the remote runs that have been claimed go. For one that is
// still Unserved, the wait for a worker has run out.
func (c *Claim) Place(decide func(*Run) Placement) {
	c.Started = slices.DeleteFunc(c.Started, func(r *Run) bool {
		if r.App == "" {
			return false
		}
		p := decide(r)
		r.Unserved = false
		switch {
		case p.Worker != "":
			c.handOff(r, []string{p.Worker}, false, p.NeedsLane)
		case p.Wait > 0:
			c.postpone(r, p.Wait)
			if r.is(Retrying) {
				r.Unserved, r.Message = true, p.Problem
			}
		case p.Problem != "":
			c.settle(r, Outcome{State: Failed, Message: p.Problem})
		}
		return p.Problem != ""
	})
}

// Resume ends a run's wait for a worker.
func (l *Ledger) Resume(runID int64) {
	if r := l.openRun(runID); r != nil && r.Unserved {
		r.Unserved, r.DueAt, r.changed = false, l.Now, true
		r.Entry.RetryAt = when.Earliest(r.Entry.RetryAt, l.Now)
	}
}

// endWaits resumes the runs of a job that has moved to another app.
func (l *Ledger) endWaits(j *entry) {
	for _, r := range l.load(storage.OpenFilter{JobID: j.JobID, State: string(Retrying)}) {
		l.Resume(r.ID)
	}
}

// AdoptPlaced finds those of placed that a claim did hand off, though it reported
// an error. Nobody has sent them.
func (c *Claim) AdoptPlaced(placed map[int64]*storage.Run) {
	var runs, jobs []int64
	for _, row := range placed {
		runs = append(runs, row.ID)
		if c.jobs[row.JobID] == nil {
			jobs = append(jobs, row.JobID)
		}
	}
	if len(runs) == 0 {
		return
	}
	c.lock(jobs)
	for _, r := range c.load(storage.OpenFilter{IDs: runs, State: string(Running), Owner: new("")}) {
		if row := placed[r.AttemptID()]; row != nil && r.Node == row.Node && r.AttemptAt.Equal(row.AttemptAt) {
			c.Started = append(c.Started, r)
		}
	}
}
