package ledger

import (
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// A Claim starts what is due on behalf of one node.
type Claim struct {
	*Ledger
	Owner  string   // the node's ID
	Room   int      // how many more runs it may start or record
	Missed []string // the jobs for which it has recorded missed times
	// Rush, if set, is a time about to come. With nothing due yet, the claim is for then.
	Rush time.Time
}

// claimBudget bounds the time that a claim computes while it holds locks.
const claimBudget = 500 * time.Millisecond

// TakeDue shares the room among the queues that are due, so that a backlog in
// one does not hold up the others.
func (c *Claim) TakeDue(queues []string) error {
	c.readClock()
	wakes := c.Tx.Wakes(queues)
	if len(wakes) > 0 && wakes[0].At.Equal(c.Rush) {
		c.workAhead(c.Rush)
	}
	due := slices.DeleteFunc(wakes, func(w storage.Wake) bool { return w.At.After(c.Now) })
	if len(due) == 0 {
		return nil
	}
	if !c.Tx.HoldNode(c.Owner, false) {
		return check.ErrLeaseLost
	}
	var schedules []*storage.Schedule
	for i, wake := range due {
		if left := c.Room - len(schedules); left > 0 {
			schedules = append(schedules, c.lockDue(wake, max(left/(len(due)-i), 1))...)
		}
	}
	if c.ahead { // a run that is under way may yet end in time, and so be no overlap
		schedules = slices.DeleteFunc(schedules, func(s *storage.Schedule) bool { return s.Running > 0 })
	}
	entries := c.admit(schedules)
	if c.catchUp(entries) {
		c.saveRuns()
	}
	c.fireAll(entries)
	return nil
}

const (
	// backlogAge is how overdue a job must be to count as left from an outage.
	backlogAge = time.Minute
	// freshShare gives one place in so many to the jobs that are not.
	freshShare = 10
)

// lockDue takes the oldest first, but keeps a few places for what has only just
// come due, which would otherwise wait until a whole backlog is through.
func (c *Claim) lockDue(first storage.Wake, limit int) []*storage.Schedule {
	fresh := storage.Wake{Queue: first.Queue, At: c.Now.Add(-backlogAge)}
	if limit < freshShare || !first.At.Before(fresh.At) {
		return c.Tx.LockDue(first, c.Now, limit)
	}
	old := c.Tx.LockDue(first, fresh.At.Add(-1), limit-limit/freshShare)
	return append(c.Tx.LockDue(fresh, c.Now, limit-len(old)), old...)
}

func (c *Claim) fireAll(entries []*entry) {
	began := time.Now()
	for i, j := range entries {
		// A job with a backlog leaves room for one run of each job after it.
		reserved := len(entries) - 1 - i
		c.Room -= reserved
		c.fire(j)
		c.Room += reserved
		if time.Since(began) > claimBudget {
			break
		}
	}
}

// Adopt finds the runs of a claim that was committed though it reported an error.
func (c *Claim) Adopt(held func(*storage.Run) bool) error {
	if !c.Tx.HoldNode(c.Owner, true) {
		return check.ErrLeaseLost
	}
	var runs, jobs []int64
	for _, row := range c.Tx.OpenRuns(storage.OpenFilter{Owner: &c.Owner}) {
		if !held(row) {
			runs, jobs = append(runs, row.ID), append(jobs, row.JobID)
		}
	}
	c.lock(jobs)
	if len(runs) > 0 {
		c.Started = c.load(storage.OpenFilter{IDs: runs, Owner: &c.Owner})
	}
	return nil
}
