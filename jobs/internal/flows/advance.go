// Package flows starts what follows from the end of a run: its children, and the joins
// that have waited for it.
package flows

import (
	"slices"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/model"
)

// Advance starts the children, and decides on the joins, of the runs that have ended in a
// ledger. A child or a join that is skipped has ended too, so this goes in rounds.
//
// A join's job is locked before it is decided on. So if two parents end at once, the second
// transaction sees the first one's end. lock is called with the jobs that are needed and not
// locked yet. It must lock them, or return an error that ends the transaction.
func Advance(l *ledger.Ledger, lock func(jobIDs []int64) error) error {
	if len(l.Pending.Ended) == 0 {
		return nil
	}
	family := newFamily(l.Tx)
	for len(l.Pending.Ended) > 0 && l.Tx.Err() == nil {
		ended := l.Pending.Ended
		l.Pending.Ended = nil
		family.loadChildren(ended)
		affected := each.Map(ended, family.affectedBy)
		if unlocked := family.unlocked(l, slices.Concat(affected...)); len(unlocked) > 0 {
			if err := lock(unlocked); err != nil {
				return err
			}
		}
		joins := newRound(l, family)
		for i, r := range ended {
			for _, name := range affected[i] {
				switch child := l.Jobs.Named(name); {
				case child == nil:
				case child.Spec.Join:
					joins.add(r, child)
				case r.State == model.Succeeded:
					startChild(l, child, r, r.ID)
				}
			}
		}
		joins.decide()
	}
	return nil
}

// AdvanceNow is [Advance] that locks jobs as it comes to need them. That is out of order and
// can deadlock, in which case the store tries the transaction again. So it is only for rare
// ends, such as by Delete. book.Commit locks in order for the outcomes of attempts.
func AdvanceNow(l *ledger.Ledger) {
	_ = Advance(l, func(jobIDs []int64) error { // which returns no error
		l.Jobs.Lock(jobIDs)
		return nil
	})
}

// newChild makes a run of j in the flow of kin. kin is any run of that flow, and gives the
// child its planned time, its zone and its trace.
func newChild(l *ledger.Ledger, j *ledger.Job, kin *ledger.Run, parentID int64) *ledger.Run {
	r := l.Runs.New(j, model.ByParent, kin.Planned)
	r.Parent, r.Flow, r.Backfill = parentID, kin.Root(), kin.Backfill
	r.RootZone = kin.LockedJob.ZoneOf(kin.Run).String()
	r.Trace = kin.Trace
	return r
}

// startChild queues a run of j in the flow of kin, or records why it is skipped.
func startChild(l *ledger.Ledger, j *ledger.Job, kin *ledger.Run, parentID int64) *ledger.Run {
	r := newChild(l, j, kin, parentID)
	switch {
	case j.IsPaused():
		l.Skip(r, ledger.ErrPaused)
	case isFull(l, j, kin):
		l.Skip(r, check.ErrQueueFull)
	default:
		l.Queue(r)
	}
	return r
}

// isFull reports whether j has no room for a child in the flow of kin. The limit is MaxQueued,
// but MaxRequests if the flow's root is a request. Enqueue has accepted that work, so a
// burst of it must not lose its later steps.
func isFull(l *ledger.Ledger, j *ledger.Job, kin *ledger.Run) bool {
	if j.Queued < check.MaxQueued {
		return false
	}
	return j.Queued >= check.MaxRequests || !rootIsRequest(l, kin)
}

func rootIsRequest(l *ledger.Ledger, kin *ledger.Run) bool {
	if root := l.Runs.Get(kin.Root()); root != nil {
		return root.IsRequest
	}
	root, err := ledger.StoredRun(l.Tx, kin.Root())
	return err == nil && root.IsRequest
}
