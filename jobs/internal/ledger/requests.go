package ledger

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
)

// A request waits in a narrow table of its own, and becomes a run when it starts.
// A job has at most one waiting request and one open run with any key. While
// there are both, the request is parked: its place is after all others.

// requestWork is what a transaction has yet to do about a job's requests.
type requestWork struct {
	arriving  []*storage.Request
	freed     []string // the keys of runs that have ended
	collected bool     // some came from the inbox
	served    bool     // a request has taken or left a slot
}

// parked is the due time of a request whose key is in use.
var parked = storage.MaxTime

func (j *entry) hasRequests() bool { return j.Requests > 0 || j.Serving > 0 || !j.ResumeAt.IsZero() }

func (j *entry) head() storage.Place { return storage.Place{DueAt: j.RequestAt, Seq: j.RequestHead} }

func (j *entry) setHead(p storage.Place) { j.RequestAt, j.RequestHead = p.DueAt, p.Seq }

// fileRequests stores the requests that have arrived, and lets those go whose key is free.
func (l *Ledger) fileRequests(j *entry) {
	if len(j.arriving) == 0 && len(j.freed) == 0 {
		return
	}
	requests, byKey := lastOfEachKey(j.arriving)
	keys := slices.Collect(maps.Keys(byKey))
	for _, old := range l.removeKeys(j, append(j.freed, keys...)) {
		if byKey[old.Key] == nil {
			requests = append(requests, old)
		}
	}
	for _, r := range requests {
		r.JobID, r.DueAt = j.JobID, r.Planned
	}
	for _, run := range l.runsWithKeys(j, keys) {
		if run.is(Retrying) {
			l.cancel(run, "replaced by a newer request")
		} else {
			byKey[run.Key].DueAt = parked
		}
	}
	for _, r := range requests {
		j.RequestSeq++
		r.Seq = j.RequestSeq
		if j.RequestAt.IsZero() || r.DueAt.Before(j.RequestAt) {
			j.setHead(r.Place)
		}
	}
	l.Tx.AddRequests(requests)
	j.Requests += len(requests)
	j.arriving, j.freed = nil, nil
}

func lastOfEachKey(requests []*storage.Request) (kept []*storage.Request, byKey map[string]*storage.Request) {
	byKey = map[string]*storage.Request{}
	for _, r := range requests {
		if r.Key != "" {
			byKey[r.Key] = r
		}
	}
	return slices.DeleteFunc(requests, func(r *storage.Request) bool { return r.Key != "" && byKey[r.Key] != r }), byKey
}

func (l *Ledger) removeKeys(j *entry, keys []string) []*storage.Request {
	if j.Requests == 0 {
		return nil
	}
	removed := l.Tx.RemoveKeys(j.JobID, keys)
	j.Requests -= len(removed)
	if slices.ContainsFunc(removed, func(r *storage.Request) bool { return r.Seq == j.RequestHead }) {
		l.findHead(j)
	}
	return removed
}

// runsWithKeys returns the job's open runs that have one of the keys.
func (l *Ledger) runsWithKeys(j *entry, keys []string) (runs []*Run) {
	if len(keys) == 0 || j.Serving+j.Running+j.Queued == 0 && j.ResumeAt.IsZero() {
		return nil
	}
	l.load(storage.OpenFilter{JobID: j.JobID, Keys: keys})
	wanted := make(map[string]bool, len(keys))
	for _, key := range keys {
		wanted[key] = true
	}
	for _, r := range l.touched { // which also has the runs that are not stored yet
		if r.Entry == j && wanted[r.Key] && State(r.State).Open() {
			runs = append(runs, r)
		}
	}
	return runs
}

// holdKey readies a key for a rerun, and reports false if an open run has it. A
// request that waits with the key is filed again, and so parked behind the rerun.
func (l *Ledger) holdKey(j *entry, key string) bool {
	if len(l.runsWithKeys(j, []string{key})) > 0 {
		return false
	}
	j.arriving = append(l.removeKeys(j, []string{key}), j.arriving...)
	return true
}

func (l *Ledger) findHead(j *entry) { l.takeRequests(j, 0, l.Now) }

// takeRequests removes and returns up to limit requests that are due by then.
func (l *Ledger) takeRequests(j *entry, limit int, by time.Time) []*storage.Request {
	first := l.Tx.FindRequests(storage.RequestFilter{JobID: j.JobID, From: j.head(), Limit: limit + 1})
	n := 0
	for n < min(limit, len(first)) && !first[n].DueAt.After(by) {
		n++
	}
	if n > 0 {
		l.Tx.RemoveRequests(j.JobID, first[0].Place, first[n-1].Place)
	}
	j.Requests -= n
	j.setHead(storage.Place{})
	if n < len(first) {
		j.setHead(first[n].Place)
	}
	return first[:n]
}

// dropBatch is how many of a job's requests one transaction deletes.
const dropBatch = 10_000

// dropRequests removes a batch of what waits, and reports whether that was all.
func (l *Ledger) dropRequests(j *entry) (all bool) {
	all = !l.inInbox(j.row.Name) || len(l.Tx.TakeInbox(j.row.Name, dropBatch)) < dropBatch
	if j.Requests > 0 {
		l.takeRequests(j, dropBatch, parked)
	}
	if !j.ResumeAt.IsZero() {
		resting := l.load(storage.OpenFilter{JobID: j.JobID, State: string(Retrying), Resting: true, Limit: dropBatch})
		for _, r := range resting {
			l.cancel(r, jobDeleted)
		}
		all = all && len(resting) < dropBatch
	}
	return all && j.Requests == 0
}

// dropAllRequests clears the way for deleting a job that has too many for one transaction.
func (b *Book) dropAllRequests(ctx context.Context, jobID int64) error {
	for all := false; !all; {
		_, err := b.Update(ctx, func(l *Ledger) error {
			entries := l.lock([]int64{jobID})
			l.readClock()
			all = len(entries) == 0 || l.dropRequests(entries[0])
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
