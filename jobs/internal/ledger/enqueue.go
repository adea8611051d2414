package ledger

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// Request is jobs.Request, field for field.
type Request struct {
	Job    string
	Params string
	At     time.Time
	Key    string
}

// checked turns requests into rows, and lists the jobs that they name.
func checked(requests []Request) (rows []*storage.Request, perJob map[string]int, err error) {
	if len(requests) > check.MaxEnqueue {
		return nil, nil, check.Invalid("requests", "there are %d; one call takes at most %d", len(requests), check.MaxEnqueue)
	}
	rows, perJob = make([]*storage.Request, len(requests)), map[string]int{}
	for i, r := range requests {
		fault := cmp.Or(
			check.Needs(r.Job == "", "job", "the name of a job"),
			check.Text("params", r.Params, check.MaxParams),
			check.Text("key", r.Key, check.MaxKey),
			check.Time("at", r.At),
		)
		if fault != nil {
			fault.Field = fmt.Sprintf("requests[%d].%s", i, fault.Field)
			return nil, nil, fault
		}
		rows[i] = &storage.Request{Job: r.Job, Key: r.Key, Params: r.Params, Planned: r.At.UTC()}
		perJob[r.Job]++
	}
	return rows, perJob, nil
}

// stamp returns the request as added at now, which is also its time if it has none.
func stamp(r *storage.Request, now time.Time) *storage.Request {
	stamped := *r
	stamped.Added, stamped.Planned = now, cmp.Or(r.Planned, now)
	return &stamped
}

func checkRoom(job string, waiting, more int) error {
	if waiting+more > check.MaxRequests {
		return check.Refuse(check.ErrQueueFull, "job %q has %d requests waiting; the limit is %d", job, waiting, check.MaxRequests)
	}
	return nil
}

// Enqueue stores all of the requests or none. Concurrent calls share a transaction.
func (b *Book) Enqueue(ctx context.Context, requests []Request) error {
	rows, perJob, err := checked(requests)
	if err != nil || len(rows) == 0 {
		return err
	}
	var refused error
	step := Step{requests: len(rows), jobNames: slices.Collect(maps.Keys(perJob)), Apply: func(l *Ledger) { refused = l.accept(rows, perJob) }}
	if err := b.intake.submit(ctx, b.Commit, step); err != nil {
		return err
	}
	return refused
}

// Enqueue adds requests as part of this transaction, and locks their jobs.
func (l *Ledger) Enqueue(requests ...Request) error {
	rows, perJob, err := checked(requests)
	if err != nil {
		return err
	}
	l.lockNamed(slices.Collect(maps.Keys(perJob)))
	if l.Now.IsZero() {
		l.readClock()
	}
	return l.accept(rows, perJob)
}

// accept takes requests for locked jobs. They are stored when the ledger is saved.
func (l *Ledger) accept(rows []*storage.Request, perJob map[string]int) error {
	for name, count := range perJob {
		j := l.named[name]
		if j == nil {
			return check.NoSuchJob(name)
		}
		if err := checkRoom(name, j.Requests+len(j.arriving), count); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(rows, func(r *storage.Request) bool { return r.Key != "" }) {
		l.collectAll(slices.Collect(maps.Keys(perJob)))
	}
	for _, row := range rows {
		j := l.named[row.Job]
		j.arriving = append(j.arriving, stamp(row, l.Now))
	}
	return nil
}

// lockNamed locks the jobs that exist, for l.named to find.
func (l *Ledger) lockNamed(names []string) {
	if len(names) == 0 {
		return
	}
	if l.named == nil {
		l.named = map[string]*entry{}
	}
	locked := l.Tx.LockSchedulesNamed(names)
	l.admit(slices.DeleteFunc(slices.Clone(locked), func(s *storage.Schedule) bool { return l.jobs[s.JobID] != nil }))
	for _, schedule := range locked {
		if j := l.jobs[schedule.JobID]; !j.row.Deleted {
			l.named[j.row.Name] = j
		}
	}
}

// Withdraw removes the requests with the given keys that wait, for their first
// attempt or for another, and returns how many there were.
func (b *Book) Withdraw(ctx context.Context, job string, keys []string) (withdrawn int, err error) {
	keys = slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return key == "" || check.Text("key", key, check.MaxKey) != nil })
	_, err = b.Update(ctx, func(l *Ledger) error {
		l.lockNamed([]string{job})
		j := l.named[job]
		if j == nil {
			return check.NoSuchJob(job)
		}
		l.readClock()
		l.collectAll([]string{job})
		l.fileRequests(j)
		withdrawn = len(l.removeKeys(j, keys))
		for _, r := range l.runsWithKeys(j, keys) {
			if r.is(Retrying) {
				l.cancel(r, "withdrawn")
				withdrawn++
			}
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return withdrawn, nil
}
