package ledger

import (
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
)

// MayHaveRun is the message of at-most-once work that is missed because of a restore.
const MayHaveRun = "the database was restored, and this may have run already"

// LastRestore says when the database was last restored. It reads that at the first call, so
// a transaction with no at-most-once job spends no query on it.
func (l *Ledger) LastRestore() storage.Restore {
	if l.restore == nil {
		l.restore = new(l.Tx.LastRestore(l.Now))
	}
	return *l.restore
}

// AwaitedWorkerInCopy reports whether an at-most-once run has been waiting for a worker
// since before a restore. The original database may have sent it at any time.
func (l *Ledger) AwaitedWorkerInCopy(r *Run) bool {
	if !r.Unserved || !r.LockedJob.Spec.AtMostOnce {
		return false
	}
	since := when.Latest(when.Latest(r.Due, r.Started), r.LockedJob.Row.Created)
	return l.LastRestore().MayHaveRun(since, since)
}
