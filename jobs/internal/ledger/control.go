package ledger

import (
	"context"
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// Delete removes jobs, and cancels their waiting runs.
func (b *Book) Delete(ctx context.Context, names ...string) error {
	return b.editJobs(ctx, names, func(l *Ledger, entries []*entry) error {
		for _, j := range entries {
			l.delete(j)
		}
		return l.checkOrphans(entries, nil)
	})
}

func (l *Ledger) delete(j *entry) {
	l.unlink(j.Spec.Children, nil)
	j.edit()
	j.row.Deleted, j.Failures, j.FailedAt = true, 0, time.Time{}
	if !l.dropRequests(j) {
		l.crowded = append(l.crowded, j.JobID)
	}
	for state, waiting := range map[State]bool{Queued: j.Queued > 0, Retrying: !j.RetryAt.IsZero()} {
		if waiting {
			for _, r := range l.load(storage.OpenFilter{JobID: j.JobID, State: string(state)}) {
				l.cancel(r, jobDeleted)
			}
		}
	}
}

// editJobs locks the named jobs for change, or fails if one does not exist.
func (b *Book) editJobs(ctx context.Context, names []string, change func(*Ledger, []*entry) error) error {
	return b.editCatalog(ctx, func(l *Ledger) error {
		rows, err := NamedJobs(l.Tx, names...)
		if err != nil {
			return err
		}
		return change(l, l.lock(JobIDs(rows)))
	})
}

// NamedJobs reads jobs in the order of their names, or fails with ErrNotFound.
func NamedJobs(r storage.Reader, names ...string) ([]*storage.Job, error) {
	names = check.Lookups(names)
	stored, rows := rowsByName(r, names), make([]*storage.Job, len(names))
	for i, name := range names {
		rows[i] = stored[name]
		if rows[i] == nil || rows[i].Deleted {
			return nil, check.NoSuchJob(name)
		}
	}
	return rows, nil
}

// Cancel ends a waiting run, and asks a running one to stop.
func (b *Book) Cancel(ctx context.Context, runID int64) error {
	var found bool
	err := b.Submit(ctx, Step{RunID: runID, Apply: func(l *Ledger) {
		r := l.openRun(runID)
		found = r != nil
		if found {
			l.cancel(r, "canceled on request")
		}
	}})
	if err != nil || found {
		return err
	}
	if _, err := Read(ctx, b, func(r storage.Reader) (*storage.Run, error) { return StoredRun(r, runID) }); err != nil {
		return err
	}
	return check.Refuse(check.ErrEnded, "run %d has already ended", runID)
}

// StoredRun reads a run, open or ended, or fails with ErrNotFound.
func StoredRun(r storage.Reader, id int64) (*storage.Run, error) {
	rows := r.Runs([]int64{id})
	if len(rows) == 0 {
		return nil, check.NoSuchRun(id)
	}
	return rows[0], nil
}
