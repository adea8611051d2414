package node

import (
	"context"

	"github.com/punctual/punctual/jobs/internal/book"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// SucceedIn makes the commit of a transaction of the application's also the success of
// the run whose handler was given ctx.
func (h *Host) SucceedIn(ctx context.Context, exec storage.Exec) error {
	a := attemptOf(ctx)
	if a == nil || a.Run.App != "" {
		return check.Invalid("ctx", "must be the context that a handler was given, or come from it")
	}
	a.mayCommit.Store(true)
	// Once the handler has returned, its outcome may be stored with no regard for a commit.
	if !a.node.isDone(a) {
		if isPresent, err := h.Store.CommitRun(exec, a.Run); err != nil || isPresent {
			return err
		}
	}
	return check.Refuse(check.ErrEnded, "run %d has succeeded already, or is no longer this attempt's: roll the transaction back", a.Run.ID)
}

// hasCommitted reports whether the handler has committed its run's success, so that
// listeners hear of no failure. The ledger finds that out for itself, so if the store
// cannot be read now, only the event is wrong.
func (a *Attempt) hasCommitted() bool {
	if !a.mayCommit.Load() {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), a.node.host.Lease)
	defer cancel()
	committed, _ := book.Read(ctx, a.node.host.Book, func(r storage.Reader) (bool, error) {
		if r.CommittedRuns([]int64{a.Run.ID})[a.Run.ID] {
			return true, nil
		}
		run, err := ledger.StoredRun(r, a.Run.ID) // which another node may have ended by now
		return err == nil && run.Attempt == a.Run.Attempt && run.State == model.Succeeded, nil
	})
	return committed
}
