package claim

import (
	"slices"

	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/lines"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
	"github.com/punctual/punctual/jobs/model"
)

// mayServe reports whether the job may have a request that can start now.
func (c *Claim) mayServe(j *ledger.Job) bool {
	return j.HadRequests() && j.Broken == nil && !j.IsPaused() && j.FreeSlots() > 0 && c.QueueOf(j).MayBeDue(c.Now)
}

// roomForRequests is how many of a job's requests may start.
func (c *Claim) roomForRequests(j *ledger.Job) int { return min(c.roomFor(j), j.FreeSlots()) }

// serve starts the jobs' due requests. It goes in rounds. Each round splits the room
// evenly among the jobs, and each job's part among its tenants. What some of them
// cannot use goes to the others in the next round.
func (c *Claim) serve(jobs []*ledger.Job) {
	jobs = slices.DeleteFunc(jobs, func(j *ledger.Job) bool { return c.roomForRequests(j) <= 0 })
	c.Lines.ReadDue(each.Map(jobs, c.QueueOf), func(i int) int {
		return min(c.roomForRequests(jobs[i]), max(c.Room/len(jobs), 1))
	}, c.Now)
	for c.Tx.Err() == nil {
		shares := c.planRound(jobs)
		if len(shares) == 0 {
			return
		}
		c.Lines.Take(shares, c.Now)
		c.startShares(shares)
	}
}

func (c *Claim) planRound(jobs []*ledger.Job) (shares []*lines.Share) {
	due := map[*ledger.Job][]*lines.Line{}
	for _, j := range jobs {
		if c.roomForRequests(j) > 0 {
			if ready := c.QueueOf(j).Due(c.Now); len(ready) > 0 {
				due[j] = ready
			}
		}
	}
	room := c.Room
	for _, j := range jobs {
		if due[j] == nil {
			continue
		}
		jobRoom := min(room, c.roomForRequests(j), max(c.Room/len(due), 1))
		perLine := max(jobRoom/len(due[j]), 1)
		for _, line := range due[j] {
			if size := min(perLine, jobRoom, line.Room(c.Now)); size > 0 {
				shares = append(shares, &lines.Share{Line: line, Size: size})
				jobRoom -= size
				room -= size
			}
		}
	}
	return shares
}

func (c *Claim) startShares(shares []*lines.Share) {
	count := 0
	for _, share := range shares {
		count += len(share.Runs) + len(share.Requests)
	}
	c.Runs.Expect(count)
	for _, share := range shares {
		runs := c.Runs.Adopt(share.Runs)
		for _, request := range share.Requests {
			runs = append(runs, c.runOf(request))
		}
		for _, r := range runs {
			r.LockedJob.WasServed = true
			c.start(r)
		}
	}
}

// runOf makes the run of a request.
func (c *Claim) runOf(request *storage.Request) *ledger.Run {
	r := c.Runs.New(c.Jobs.Get(request.JobID), model.ByRequest, request.At)
	r.IsRequest, r.RequestAdded = true, request.Added
	r.Key, r.Tenant, r.Trace = request.Key, request.Tenant, request.Trace
	if request.Params != "" {
		r.Params, r.HasJobParams = request.Params, false
	}
	r.Due = when.Latest(request.At, request.Added)
	r.AttemptDue = r.Due
	return r
}
