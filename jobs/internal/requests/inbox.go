package requests

import (
	"fmt"
	"maps"
	"slices"

	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// BatchSize is how many requests are enough for one transaction.
const BatchSize = 5000

// An Intake is one batch from the inbox.
type Intake struct {
	requests []*storage.Request

	End       int64 // the position of the last deposit in the inbox, or with onlyForKeys of the last with a key; 0 if there was none
	StoppedAt int64 // the position of the last deposit that was taken, if more may be left
}

// TakeInbox takes one batch from the inbox. It goes before any job is locked. With
// onlyForKeys, it takes nothing unless some deposit has a key: only those can replace
// or withdraw what is about to start.
func TakeInbox(l *ledger.Ledger, onlyForKeys bool) (in Intake) {
	if in.End = l.Tx.InboxEnd(onlyForKeys); in.End != 0 {
		in.requests, in.StoppedAt = l.Tx.TakeInbox(BatchSize)
	}
	return in
}

// Reaches reports whether the batch has emptied the inbox up to the given position.
func (in Intake) Reaches(position int64) bool { return in.StoppedAt == 0 || in.StoppedAt >= position }

// IsWhole reports whether the batch has emptied the inbox up to End.
func (in Intake) IsWhole() bool { return in.Reaches(in.End) }

// Jobs names the jobs that must be locked for [Intake.File].
func (in Intake) Jobs() []string {
	names := map[string]bool{}
	for _, r := range in.requests {
		names[r.Job] = true
	}
	return slices.Collect(maps.Keys(names))
}

// File puts the batch's requests in their lines. It drops those whose jobs have been deleted
// meanwhile, and tells the error handler.
func (in Intake) File(l *ledger.Ledger) {
	dropped := map[string]int{}
	for _, r := range in.requests {
		if l.Jobs.Named(r.Job) != nil {
			l.Pending.Arrivals = append(l.Pending.Arrivals, r)
		} else if !r.Withdraws {
			dropped[r.Job]++
		}
	}
	for job, count := range dropped {
		err := fmt.Errorf("%s before a transaction that enqueued for it committed; requests dropped: %d", ledger.JobDeleted, count)
		l.TellFailure(facade.Run{Task: job, Named: true}, err)
	}
	File(l)
}

// FileInbox takes one batch from the inbox, locks its jobs and files it.
func FileInbox(l *ledger.Ledger, onlyForKeys bool) Intake {
	in := TakeInbox(l, onlyForKeys)
	if in.End != 0 {
		l.Jobs.Lock(nil, in.Jobs()...)
		l.ReadClock()
		in.File(l)
	}
	return in
}
