package catalog

import (
	"context"

	"github.com/punctual/punctual/jobs/internal/book"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/flows"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/requests"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// Delete removes jobs: all of them or none.
func Delete(ctx context.Context, b *book.Book, names []string) error {
	return updateJobs(ctx, b, names, func(e *edit, jobs []*ledger.Job) error {
		for _, j := range jobs {
			e.delete(j)
		}
		return e.checkOrphans(jobs, nil)
	})
}

// delete drops a job's requests and cancels its waiting runs. Its row stays, marked as
// deleted, until its running ones have ended.
func (e *edit) delete(j *ledger.Job) {
	flows.Unlink(e.Ledger, j.Spec.Children, nil)
	j.Edit()
	j.Row.Deleted = true
	j.ClearFailures()
	if !dropWaiting(e.Ledger, j) {
		e.crowded = append(e.crowded, j.JobID)
	}
	if !j.RetryAt.IsZero() {
		for _, r := range e.Runs.Load(storage.OpenFilter{JobID: j.JobID, State: model.Retrying}) {
			e.Cancel(r, ledger.JobDeleted)
		}
	}
}

// dropWaiting removes a batch of a job's requests and a batch of its queued runs, and
// reports whether that was all.
func dropWaiting(l *ledger.Ledger, j *ledger.Job) (all bool) {
	all = requests.Drop(l, j)
	if j.Queued == 0 {
		return all
	}
	all = all && j.Queued <= check.MaxQueued
	for _, r := range l.Runs.Load(storage.OpenFilter{JobID: j.JobID, State: model.Queued, Limit: check.MaxQueued}) {
		l.Cancel(r, ledger.JobDeleted)
	}
	return all
}

// dropAllWaiting clears the way for deleting a job that has too much waiting for one transaction.
func dropAllWaiting(ctx context.Context, b *book.Book, jobID int64) error {
	for all := false; !all; {
		err := b.Update(ctx, func(l *ledger.Ledger) error {
			jobs := l.Jobs.Lock([]int64{jobID})
			l.ReadClock()
			all = len(jobs) == 0 || dropWaiting(l, jobs[0])
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// checkOrphans refuses to delete the child of a stored job that stays as it is.
// replaced has the jobs that the same transaction puts.
func (e *edit) checkOrphans(deleted []*ledger.Job, replaced map[string]*outline) error {
	ref, gone := storage.ChildRef, map[string]bool{}
	for _, j := range deleted {
		gone[j.Spec.Name] = true
	}
	if len(deleted) == 1 {
		ref = childRef(deleted[0].Spec.Name)
	}
	for _, row := range e.Tx.FindJobs(storage.JobFilter{Ref: ref}) {
		parent, _ := ledger.Decode(row) // a job that cannot be read is reported when it is due
		for _, child := range parent.Children {
			if gone[child] && !gone[parent.Name] && replaced[parent.Name] == nil {
				return check.Refuse(check.ErrConflict, "job %q is a child of job %q: take it off that job first", child, parent.Name)
			}
		}
	}
	return nil
}

// DeleteEnded deletes the matching jobs that have ended, a batch to a transaction.
// It returns their names, even with an error.
func DeleteEnded(ctx context.Context, b *book.Book, filter storage.JobFilter) (names []string, err error) {
	names = []string{}
	filter.Ended, filter.Limit = true, ledger.BatchSize
	for {
		var rows []*storage.Job
		var deleted []string
		err := update(ctx, b, func(e *edit) error {
			rows = e.Tx.FindJobs(filter)
			deleted = e.deleteEnded(rows, filter)
			return nil
		})
		if err != nil {
			return names, err
		}
		names = append(names, deleted...)
		if len(rows) < filter.Limit {
			return names, nil
		}
		filter.After = rows[len(rows)-1].Name
	}
}

// deleteEnded spares a job that is another's child, as it can still run.
func (e *edit) deleteEnded(rows []*storage.Job, filter storage.JobFilter) (names []string) {
	e.Jobs.Lock(storage.JobIDs(rows))
	isChild := map[string]bool{}
	for _, row := range e.Tx.FindJobs(storage.JobFilter{Ref: storage.ChildRef}) {
		parent, _ := ledger.Decode(row)
		for _, child := range parent.Children {
			isChild[child] = true
		}
	}
	// The jobs are found again, as one may have been given a run before it was locked.
	for _, row := range e.Tx.FindJobs(filter) {
		if j := e.Jobs.Get(row.ID); j != nil && !isChild[row.Name] {
			e.delete(j)
			names = append(names, row.Name)
		}
	}
	return names
}
