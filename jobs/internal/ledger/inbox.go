package ledger

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// The inbox holds requests from a caller's own transaction, which must not lock a
// schedule: it may stay open for long. Nodes move them to their jobs. So does
// whoever is about to act on a key, since the inbox may hold a replacement.

// requestBatch is how many requests are enough for one transaction.
const requestBatch = 5000

// Deposit adds requests to the inbox through exec. Unless something is amiss it
// needs no connection of its own, which a pool that callers have filled would not give.
func (b *Book) Deposit(ctx context.Context, exec storage.Exec, requests []Request) error {
	rows, perJob, err := checked(requests)
	if err != nil || len(rows) == 0 {
		return err
	}
	d := storage.Deposit{Requests: rows, IfJobs: slices.Collect(maps.Keys(perJob)), IfAtMost: check.MaxRequests - len(rows)}
	if !b.FollowsServer() {
		d.Now = b.Clock.Now()
	}
	stored, err := b.Store.Deposit(exec, d)
	if err == nil && !stored {
		// Find the cause. There is none if a job is newer than the caller's snapshot.
		err = b.Store.Read(ctx, func(r storage.Reader) error { return checkJobs(r, perJob) })
		if err == nil {
			d.IfJobs = nil
			stored, err = b.Store.Deposit(exec, d)
		}
	}
	b.Announce(News{Deposited: stored})
	return err
}

func checkJobs(r storage.Reader, perJob map[string]int) error {
	rows, err := NamedJobs(r, slices.Collect(maps.Keys(perJob))...)
	if err != nil {
		return err
	}
	waiting := map[int64]int{}
	for _, schedule := range r.Schedules(JobIDs(rows)) {
		waiting[schedule.JobID] = schedule.Requests
	}
	for _, row := range rows {
		if err := checkRoom(row.Name, waiting[row.ID], perJob[row.Name]); err != nil {
			return err
		}
	}
	return nil
}

// InboxSteps returns a step for each job that has requests in the inbox, which
// moves one batch of them out.
func (b *Book) InboxSteps(ctx context.Context) ([]Step, error) {
	return Read(ctx, b, func(r storage.Reader) ([]Step, error) {
		return each.Map(r.InboxJobs(), func(name string) Step {
			return Step{jobNames: []string{name}, Apply: func(l *Ledger) { l.collectNamed(name) }}
		}), nil
	})
}

func (l *Ledger) collectNamed(name string) {
	if j := l.named[name]; j != nil {
		l.collect(j)
	} else if dropped := len(l.Tx.TakeInbox(name, requestBatch)); dropped > 0 {
		err := fmt.Errorf("%d requests were dropped: %s before their transaction committed", dropped, jobDeleted)
		l.notify(func() { l.book.Report(0, facade.Run{Task: name, Named: true}, err) })
	}
}

// inInbox reports whether the inbox had requests for the job when this ledger first looked.
func (l *Ledger) inInbox(job string) bool {
	if l.inbox == nil {
		l.inbox = map[string]bool{}
		for _, name := range l.Tx.InboxJobs() {
			l.inbox[name] = true
		}
	}
	return l.inbox[job]
}

// collect takes one batch from the job's inbox.
func (l *Ledger) collect(j *entry) {
	name := j.row.Name
	if j.row.Deleted || !l.inInbox(name) {
		return
	}
	taken := l.Tx.TakeInbox(name, requestBatch)
	j.arriving = append(j.arriving, taken...)
	j.collected = true
	l.inbox[name] = len(taken) == requestBatch
}

// collectAll leaves nothing in the inbox of the named, locked jobs.
func (l *Ledger) collectAll(jobs []string) {
	for _, name := range jobs {
		for j := l.named[name]; l.inInbox(name); {
			l.collect(j)
			l.fileRequests(j)
		}
	}
}

// catchUp files one batch from the inbox of each job that has requests, before
// any of them starts or ends.
func (l *Ledger) catchUp(entries []*entry) (changed bool) {
	for _, j := range entries {
		if j.hasRequests() {
			l.collect(j)
			changed = changed || len(j.arriving) > 0
			l.fileRequests(j)
		}
	}
	return changed
}
