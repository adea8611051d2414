// Package claim starts what is due, on behalf of one node: retries, queued runs, the
// times of triggers, and requests.
package claim

import (
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/requests"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// A Claim is the part of a transaction that starts runs.
type Claim struct {
	*ledger.Ledger
	Owner  string   // the node's ID
	Queues []string // that the node has handlers for
	Room   int      // how many more runs it may start or record

	// Rush, if set, is a time about to come at which many jobs are due. If it is the first
	// wake of the node's queues, the claim works ahead for it: see workAhead.
	Rush time.Time
	// IsIntact reports whether the store still has the node's earlier claims.
	IsIntact func(storage.Reader) bool

	Started []*ledger.Run
	Missed  []string // the jobs for which it has recorded missed times

	isAhead bool // whether Now is yet to come
}

// TakeDue locks the jobs that are due, and starts what it can. It shares the room
// among the queues, so that a backlog in one does not hold up the others.
func (c *Claim) TakeDue() error {
	c.ReadClock()
	wakes := c.Tx.Wakes(c.Queues)
	if len(wakes) > 0 && wakes[0].At.Equal(c.Rush) {
		c.workAhead(c.Rush)
	}
	due := slices.DeleteFunc(wakes, func(w storage.Wake) bool { return w.At.After(c.Now) })
	if len(due) == 0 {
		return nil
	}
	if !c.holdNode() {
		return check.ErrLeaseLost
	}
	// A claim that works ahead cannot see a withdrawal that is yet to be committed, so
	// it leaves the requests to the next claim.
	keysAreCurrent := !c.isAhead && requests.FileInbox(c.Ledger, true).IsWhole()

	var schedules []*storage.Schedule
	for i, wake := range due {
		if left := c.Room - len(schedules); left > 0 {
			schedules = append(schedules, c.lockDue(wake, max(left/(len(due)-i), 1))...)
		}
	}
	if c.isAhead { // a run that is under way may yet end in time, and so be no overlap
		schedules = slices.DeleteFunc(schedules, func(s *storage.Schedule) bool { return s.Running > 0 })
	}
	c.startAll(c.Jobs.Adopt(schedules), keysAreCurrent)
	return nil
}

// Refill starts what is due for those of the transaction's locked jobs that have a request
// ready, which spares them a claim of their own. It follows steps that have freed slots or
// added requests. The inbox must hold nothing that has a key.
func (c *Claim) Refill() {
	jobs := slices.DeleteFunc(slices.Clone(c.Jobs.All), func(j *ledger.Job) bool {
		return !slices.Contains(c.Queues, j.Queue) || !c.mayServe(j)
	})
	if len(jobs) > 0 && c.Room > 0 && c.holdNode() {
		c.startAll(jobs, true)
	}
}

// holdNode keeps the node from being declared dead until the commit. It reports false
// if the node has been, or if the store has lost one of its claims.
func (c *Claim) holdNode() bool { return c.Tx.HoldNode(c.Owner, false) && c.IsIntact(c.Tx) }

const (
	// backlogAge is how overdue a job must be to count as left from an outage.
	backlogAge = time.Minute
	// freshShare keeps one in this many of a claim's jobs for those that are less overdue.
	freshShare = 10
)

// lockDue locks up to limit due jobs of one queue, the most overdue first. After an outage
// it also takes a few that have only just come due, which would otherwise wait for the whole
// backlog.
func (c *Claim) lockDue(first storage.Wake, limit int) []*storage.Schedule {
	fresh := storage.Wake{Queue: first.Queue, At: c.Now.Add(-backlogAge)}
	if limit < freshShare || !first.At.Before(fresh.At) {
		return c.Tx.LockDue(first, c.Now, limit)
	}
	old := c.Tx.LockDue(first, fresh.At.Add(-1), limit-limit/freshShare)
	return append(c.Tx.LockDue(fresh, c.Now, limit-len(old)), old...)
}

// budget bounds the time that a claim computes while it holds locks.
const budget = 500 * time.Millisecond

// startAll starts the jobs' ordinary runs, one job after another, and then the requests of all.
func (c *Claim) startAll(jobs []*ledger.Job, withRequests bool) {
	c.Runs.Flush() // the waiting runs are found by queries
	began := time.Now()
	var toServe []*ledger.Job
	for i, j := range jobs {
		// A job with a backlog leaves room for one run of each job that is still to come.
		reserved := len(toServe) + len(jobs) - 1 - i
		c.Room -= reserved
		c.startOrdinary(j)
		c.Room += reserved
		if withRequests && c.mayServe(j) {
			toServe = append(toServe, j)
		}
		if time.Since(began) > budget {
			break
		}
	}
	c.serve(toServe)
}

// roomFor is how many attempts of a job the node's room and the job's rate allow. The caller
// checks the job's concurrency.
func (c *Claim) roomFor(j *ledger.Job) int {
	if j.Spec.Rate.Starts == 0 {
		return c.Room
	}
	return min(c.Room, j.Window(c.Now).Room(c.Now))
}

func (c *Claim) start(r *ledger.Run) {
	c.Room--
	if c.mayHaveRun(r) {
		c.miss(r, ledger.MayHaveRun)
		return
	}
	c.Start(r, c.Owner)
	c.Started = append(c.Started, r)
}
