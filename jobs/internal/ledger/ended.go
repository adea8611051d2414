package ledger

import (
	"context"

	"github.com/punctual/punctual/jobs/internal/storage"
)

// triggersHaveEnded is false for a job with no triggers, or with one that is
// only switched off.
func (j *entry) triggersHaveEnded() bool {
	for i, c := range j.cursors {
		if !c.Spent() || j.plans[i].Off() {
			return false
		}
	}
	return len(j.cursors) > 0
}

// DeleteEnded deletes the matching jobs that have ended, a batch to a transaction.
// It returns their names, even with an error.
func (b *Book) DeleteEnded(ctx context.Context, filter storage.JobFilter) (names []string, err error) {
	names = []string{}
	filter.Ended, filter.Limit = true, BatchSize
	for {
		var rows []*storage.Job
		var deleted []string
		err := b.editCatalog(ctx, func(l *Ledger) error {
			rows = l.Tx.FindJobs(filter)
			deleted = l.deleteEnded(rows, filter)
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
func (l *Ledger) deleteEnded(rows []*storage.Job, filter storage.JobFilter) (names []string) {
	l.lock(JobIDs(rows))
	isChild := map[string]bool{}
	for _, row := range l.Tx.FindJobs(storage.JobFilter{Ref: storage.ChildRef}) {
		parent, _ := l.book.Decode(row)
		for _, child := range parent.Children {
			isChild[child] = true
		}
	}
	// Again, as a job may have been given a run before it was locked.
	for _, row := range l.Tx.FindJobs(filter) {
		if j := l.jobs[row.ID]; j != nil && !isChild[row.Name] {
			l.delete(j)
			names = append(names, row.Name)
		}
	}
	return names
}
