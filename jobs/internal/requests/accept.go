package requests

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// A Batch is the requests or the withdrawals of one call, checked.
type Batch struct {
	Requests []*storage.Request
	perJob   map[string]int // how many requests it adds to each job that it names
}

// NewBatch checks requests. trace names the span that enqueues them.
func NewBatch(requests []model.Request, trace string) (Batch, error) {
	return newBatch(requests, trace, check.Lookup)
}

func newBatch(requests []model.Request, trace string, tidyName func(string) string) (Batch, error) {
	if len(requests) > check.MaxEnqueue {
		return Batch{}, check.Invalid("requests", "there are %d; one call takes at most %d", len(requests), check.MaxEnqueue)
	}
	b := Batch{Requests: make([]*storage.Request, len(requests)), perJob: map[string]int{}}
	for i, r := range requests {
		r.Job, r.Tenant, r.At = tidyName(r.Job), strings.TrimSpace(r.Tenant), r.At.UTC()
		fault := cmp.Or(
			check.Needs(r.Job == "", "job", "the name of a job"),
			check.Text("params", r.Params, check.MaxParams),
			check.Text("key", r.Key, check.MaxKey),
			check.Needs(r.KeepFirst && r.Key == "", "keepFirst", "a key"),
			check.Text("tenant", r.Tenant, check.MaxTenant),
			check.Time("at", r.At),
		)
		if fault != nil {
			fault.Field = fmt.Sprintf("requests[%d].%s", i, fault.Field)
			return Batch{}, fault
		}
		b.Requests[i] = &storage.Request{Request: r, Trace: trace}
		b.perJob[r.Job]++
	}
	return b, nil
}

// NewWithdrawal returns the batch that withdraws a job's requests with the given keys.
// It leaves out the keys that no request can have.
func NewWithdrawal(job string, keys []string) (Batch, error) {
	if len(keys) > check.MaxEnqueue {
		return Batch{}, check.Invalid("keys", "there are %d; one call takes at most %d", len(keys), check.MaxEnqueue)
	}
	job = check.Lookup(job)
	b := Batch{perJob: map[string]int{job: 0}}
	for _, key := range keys {
		if key != "" && check.Text("key", key, check.MaxKey) == nil {
			b.Requests = append(b.Requests, &storage.Request{Request: model.Request{Job: job, Key: key}, Withdraws: true})
		}
	}
	return b, nil
}

// Jobs names the jobs that the batch is for.
func (b Batch) Jobs() []string { return slices.Collect(maps.Keys(b.perJob)) }

// Accept adds all of a batch to the ledger's arrivals, or none of it. Its jobs must be locked.
func Accept(l *ledger.Ledger, b Batch) error {
	for name, count := range b.perJob {
		j := l.Jobs.Named(name)
		if j == nil {
			return check.NoSuchJob(name)
		}
		if err := CheckRoom(name, j.Requests+j.Arriving, count); err != nil {
			return err
		}
	}
	for name, count := range b.perJob {
		l.Jobs.Named(name).Arriving += count
	}
	for _, r := range b.Requests {
		l.Pending.Arrivals = append(l.Pending.Arrivals, r.Stamp(l.Now))
	}
	return nil
}

// CheckJobs fails, as [Accept] would, if one of the batch's jobs is missing or has too many
// requests. It takes no lock.
func (b Batch) CheckJobs(r storage.Reader) error {
	rows, err := ledger.NamedJobs(r, b.Jobs()...)
	if err != nil {
		return err
	}
	waiting := map[int64]int{}
	for _, schedule := range r.Schedules(storage.JobIDs(rows)) {
		waiting[schedule.JobID] = schedule.Requests
	}
	for _, row := range rows {
		if err := CheckRoom(row.Name, waiting[row.ID], b.perJob[row.Name]); err != nil {
			return err
		}
	}
	return nil
}

// CheckRoom refuses more requests than a job may have waiting.
func CheckRoom(job string, waiting, more int) error {
	if more > 0 && waiting+more > check.MaxRequests {
		return check.Refuse(check.ErrQueueFull, "job %q has %d requests waiting; the limit is %d", job, waiting, check.MaxRequests)
	}
	return nil
}

// Enqueue locks the requests' jobs and accepts them, for a transaction that does other
// things too. It takes the jobs' names as they are, so that they may be those of system jobs.
func Enqueue(l *ledger.Ledger, requests ...model.Request) error {
	b, err := newBatch(requests, "", func(name string) string { return name })
	if err != nil || len(requests) == 0 {
		return err
	}
	l.Jobs.Lock(nil, b.Jobs()...)
	if l.Now.IsZero() {
		l.ReadClock()
	}
	return Accept(l, b)
}
