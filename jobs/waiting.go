package jobs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
)

// Waiting is the work of one job that is due and has not started, and why that is so.
type Waiting struct {
	Due     int       `json:"due"`               // runs, retries and requests
	AtLeast bool      `json:"atLeast,omitempty"` // there are too many requests to count them all
	Oldest  time.Time `json:"oldest,omitzero"`   // when the first of them was due

	Holds   map[Hold]int `json:"holds"`   // splits Due by what holds it back
	Tenants []TenantLoad `json:"tenants"` // the ten with the most requests, due or not
}

// Hold is why work that is due has not started.
type Hold string

// What can hold work back.
const (
	HeldByPause   Hold = "pause"
	HeldByRate    Hold = "rate"    // the job's, or a tenant's
	HeldBySlots   Hold = "slots"   // the job's concurrency, or a tenant's
	HeldByOverlap Hold = "overlap" // an earlier run of the job has yet to end
	HeldByKey     Hold = "key"     // a run with the same key has yet to end
	HeldByWorker  Hold = "worker"  // it may start, but no node or worker has taken it
)

// TenantLoad is the work of one tenant of a job.
type TenantLoad struct {
	Tenant   string `json:"tenant"`
	Requests int    `json:"requests"` // that have yet to start
	Running  int    `json:"running"`
}

const busiestTenants = 10

// Waiting says how much of a job's work waits, and why.
func (s *Scheduler) Waiting(ctx context.Context, job string) (Waiting, error) {
	return read(ctx, s, func(r storage.Reader) (Waiting, error) {
		j, err := ledger.ReadJob(r, job)
		if err != nil {
			return Waiting{}, err
		}
		now := s.book().NowIn(r)
		longest := r.LongestLines(j.JobID, busiestTenants)
		if j.Line.Requests > 0 {
			longest = append(longest, &j.Line)
		}
		slices.SortStableFunc(longest, func(a, b *storage.Line) int { return cmp.Compare(b.Requests, a.Requests) })
		longest = longest[:min(len(longest), busiestTenants)]

		w := Waiting{Holds: map[Hold]int{}}
		w.Tenants = each.Map(longest, func(line *storage.Line) TenantLoad { return TenantLoad{line.Tenant, line.Requests, line.Serving} })
		for _, part := range r.Backlogs(j.JobID, now, maxBacklog) {
			if part.Kind != storage.StuckRuns {
				w.Due += part.Count
				w.AtLeast = w.AtLeast || part.Count == maxBacklog
				w.Oldest = when.Earliest(w.Oldest, part.Oldest)
				w.Holds[holdOf(part.Kind, j, longest, now)] += part.Count
			}
		}
		return w, nil
	})
}

// holdOf tells what holds back one kind of a job's work. If the job's own limits allow a
// start, the tenants' limits are to blame. It then takes the tenant with the longest line to
// stand for all.
func holdOf(kind storage.BacklogKind, j *ledger.Job, longest []*storage.Line, now time.Time) Hold {
	isRequest := kind == storage.DueRequests
	switch {
	case kind == storage.ParkedOnKeys:
		return HeldByKey
	case kind == storage.UnservedRuns:
		return HeldByWorker
	case isRequest && j.IsPaused():
		return HeldByPause
	case j.Window(now).Room(now) == 0:
		return HeldByRate
	case j.IsFull() || isRequest && j.FreeSlots() == 0:
		return HeldBySlots
	case !isRequest && (j.HoldsBackRuns() || j.IsCatchingUp(j.NextAt)):
		return HeldByOverlap
	case !isRequest || when.HasCome(when.Earliest(j.Line.Turn.DueAt, j.TenantsAt), now):
		return HeldByWorker
	case j.Spec.TenantRate.Starts == 0:
		return HeldBySlots
	case j.Spec.TenantConcurrency > 0 && len(longest) > 0 && longest[0].Serving >= j.Spec.TenantConcurrency:
		return HeldBySlots
	}
	return HeldByRate
}
