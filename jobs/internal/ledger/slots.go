package ledger

import (
	"cmp"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
)

// A job's slots are its Concurrency. An ordinary run holds one from its first
// attempt to its last, and counts in Schedule.Running. A request holds one only
// during an attempt, and counts in Schedule.Serving; between attempts it rests.

func (r *Run) isRequest() bool { return r.Cause == string(ByRequest) }

// full reports whether the job's concurrency keeps any run from starting.
func (j *entry) full() bool { return j.Spec.Concurrency > 0 && j.freeSlots() == 0 }

// freeSlots is how many more requests may start.
func (j *entry) freeSlots() int {
	if j.Spec.Concurrency == 0 {
		return max(DefaultConcurrency-j.Serving, 0)
	}
	return max(j.Spec.Concurrency-j.Serving-j.Running, 0)
}

// takeSlot counts a run whose next attempt is about to start.
func (r *Run) takeSlot() {
	switch j := r.Entry; {
	case !r.isRequest() && r.Attempt == 0:
		j.Running++
	case r.Attempt == 0 || r.Resting:
		j.Serving++
		r.Resting, j.served = false, true
	}
}

// leaveSlot counts the end of a run that has started.
func (r *Run) leaveSlot() {
	switch j := r.Entry; {
	case !r.isRequest():
		j.Running--
	case !r.Resting:
		j.Serving--
		j.served = true
	}
}

// waitUntil plans the next attempt. A request that only waits for a worker keeps
// its slot, or all that wait behind it would be started in vain.
func (r *Run) waitUntil(at time.Time) {
	j := r.Entry
	r.DueAt = at
	if unsent := r.App != "" && r.Owner != "" && r.AttemptAt.IsZero(); !r.isRequest() || unsent {
		j.RetryAt = when.Earliest(j.RetryAt, at)
		return
	}
	j.Serving--
	r.Resting, j.served = true, true
	j.ResumeAt = when.Earliest(j.ResumeAt, at)
}

// nextRequest is when the first request that may start is due, slots aside.
func (j *entry) nextRequest() time.Time {
	if j.paused() {
		return time.Time{}
	}
	return when.Earliest(j.ResumeAt, FirstRequest(&j.Schedule))
}

// FirstRequest is when a job's first request is due, or zero if all are parked.
func FirstRequest(s *storage.Schedule) time.Time {
	if s.RequestAt.Equal(parked) {
		return time.Time{}
	}
	return s.RequestAt
}

// requestWake is when a node can next start a request. A job with a backlog goes
// to the back of the line each time it is served, so that it holds up no other.
func (j *entry) requestWake(now time.Time) time.Time {
	next := j.nextRequest()
	switch {
	case next.IsZero() || j.freeSlots() == 0:
		return time.Time{}
	case !j.served && when.HasCome(j.stored.WakeAt, now):
		return when.Latest(next, j.stored.WakeAt)
	}
	return when.Latest(next, now)
}

// serve starts the job's due requests, within its slots and the claim's room.
func (c *Claim) serve(j *entry) {
	room := func() int { return min(c.Room, j.freeSlots()) }
	if !when.HasCome(j.nextRequest(), c.Now) || c.inInbox(j.row.Name) {
		return
	}
	if room() > 0 && when.HasCome(j.ResumeAt, c.Now) {
		resting := storage.OpenFilter{State: string(Retrying), Resting: true}
		j.ResumeAt = c.takeWaiting(j, resting, room(), func(r *Run) bool { c.start(r); return true })
	}
	if room() <= 0 || !when.HasCome(j.RequestAt, c.Now) {
		return
	}
	requests := c.takeRequests(j, room(), c.Now)
	c.expectIDs(len(requests))
	for _, request := range requests {
		r := c.newRun(j, ByRequest, request.Planned)
		r.Key, r.Params = request.Key, cmp.Or(request.Params, r.Params)
		if request.Added.After(r.Planned) {
			r.DueAt, r.Ready = request.Added, request.Added
		}
		c.start(r)
	}
}

// Refill starts the requests that this transaction has freed slots for or taken
// from the inbox, which spares them the time of a claim of their own.
func (c *Claim) Refill(queues []string) {
	waiting := slices.DeleteFunc(slices.Clone(c.Entries), func(j *entry) bool {
		c.fileRequests(j)
		return !j.served && !j.collected || !when.HasCome(j.nextRequest(), c.Now) || !slices.Contains(queues, j.Queue)
	})
	if len(waiting) > 0 && c.Room > 0 && c.Tx.HoldNode(c.Owner, false) {
		c.saveRuns()
		c.fireAll(waiting)
	}
}
