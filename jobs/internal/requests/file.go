package requests

import (
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/lines"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// File puts the ledger's arrivals in their lines, and applies the rules of their keys. It
// also releases what was parked behind the runs that have ended. It returns how many waiting
// requests and runs the withdrawals among the arrivals have removed.
func File(l *ledger.Ledger) (withdrawn int) {
	if len(l.Pending.Arrivals)+len(l.Pending.FreedKeys) == 0 {
		return 0
	}
	arrivals := l.Pending.Arrivals
	keys := readKeys(l, append(keysOf(l, arrivals), l.Pending.FreedKeys...))
	var tenants []lines.Tenant
	for _, r := range arrivals {
		j := l.Jobs.Named(r.Job)
		j.Arriving = 0
		if r.Tenant != "" {
			tenants = append(tenants, lines.Tenant{Queue: l.QueueOf(j), Name: r.Tenant})
		}
		if r.Key != "" {
			withdrawn += keys.get(j.JobID, r.Key).apply(l, r)
		}
	}
	l.Lines.Read(tenants)

	keys.clearTheWay(l)
	for _, r := range arrivals {
		j := l.Jobs.Named(r.Job)
		if r.Key == "" {
			l.Lines.Add(l.QueueOf(j), r, r.At)
		} else if k := keys.get(j.JobID, r.Key); k.request == r {
			l.Lines.Add(l.QueueOf(j), r, k.requestDue())
		}
	}
	l.Pending.Arrivals, l.Pending.FreedKeys = nil, nil
	return withdrawn
}

func keysOf(l *ledger.Ledger, requests []*storage.Request) (keys []storage.Name) {
	for _, r := range requests {
		if r.Key != "" {
			keys = append(keys, storage.Name{JobID: l.Jobs.Named(r.Job).JobID, Text: r.Key})
		}
	}
	return keys
}

// Queue puts a new run that is a request in its line. If it has a key, it goes behind
// the open runs with that key, and before a request that waits with it.
func Queue(l *ledger.Ledger, r *ledger.Run) {
	l.Queue(r)
	if r.Key != "" {
		l.SetDue(r, storage.Parked)
		l.Pending.FreedKeys = append(l.Pending.FreedKeys, storage.Name{JobID: r.JobID, Text: r.Key})
	}
}

// dropBatch is how many of a job's requests one transaction deletes.
const dropBatch = 10_000

// Drop removes a batch of what waits in a job's lines, and reports whether that was all.
func Drop(l *ledger.Ledger, j *ledger.Job) (all bool) {
	if !j.HadRequests() {
		return true
	}
	resting, more := l.Lines.Empty(l.QueueOf(j), dropBatch)
	for _, r := range l.Runs.Adopt(resting) {
		l.Cancel(r, ledger.JobDeleted)
	}
	return !more
}
