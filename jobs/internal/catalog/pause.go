package catalog

import (
	"context"
	"time"

	"github.com/punctual/punctual/internal/missed"
	"github.com/punctual/punctual/jobs/internal/book"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
	"github.com/punctual/punctual/jobs/model"
)

// SetPaused pauses or resumes jobs: all of them or none.
func SetPaused(ctx context.Context, b *book.Book, names []string, paused bool) error {
	return updateJobs(ctx, b, names, func(e *edit, jobs []*ledger.Job) error {
		for _, j := range jobs {
			setPauses(e.Ledger, j, paused, j.Row.GroupPaused)
		}
		return nil
	})
}

// groupNamespace has a record for each paused group.
const groupNamespace = storage.SystemPrefix + "paused-groups"

// SetGroupPaused pauses or resumes a group, and so its present and later jobs.
func SetGroupPaused(ctx context.Context, b *book.Book, group string, paused bool) error {
	group = check.Lookup(group)
	if fault := check.Name("group", group); fault != nil {
		return fault
	}
	return update(ctx, b, func(e *edit) error {
		members := e.Jobs.Lock(storage.JobIDs(e.Tx.FindJobs(storage.JobFilter{Group: group})))
		if len(members) == 0 && !pausedGroups(e.Tx)[group] {
			return check.Refuse(check.ErrNotFound, "there is no job in group %q", group)
		}
		for _, j := range members {
			setPauses(e.Ledger, j, j.Row.Paused, paused)
		}
		if paused {
			e.Tx.PutRecord(&storage.Record{Namespace: groupNamespace, Key: group}, nil, e.Now)
		} else {
			e.Tx.DeleteRecord(groupNamespace, group)
		}
		return nil
	})
}

func pausedGroups(r storage.Reader) map[string]bool {
	paused := map[string]bool{}
	for _, record := range r.Records(storage.RecordFilter{Namespace: groupNamespace}) {
		paused[record.Key] = true
	}
	return paused
}

func setPauses(l *ledger.Ledger, j *ledger.Job, paused, groupPaused bool) {
	if j.Row.Paused == paused && j.Row.GroupPaused == groupPaused {
		return
	}
	j.Edit()
	j.Row.Paused, j.Row.GroupPaused = paused, groupPaused
	if !j.IsPaused() {
		skipPausedTimes(l, j)
	}
	l.KeepAlive()
}

// skipPausedTimes records as skipped the times that repeating triggers had during a pause.
func skipPausedTimes(l *ledger.Ledger, j *ledger.Job) {
	var first time.Time
	var passed []int
	for i, c := range j.Cursors {
		if j.Plans[i].Repeats() && when.HasCome(c.Next, l.Now) {
			first, passed = when.Earliest(first, c.Next), append(passed, i)
		}
	}
	if len(passed) == 0 {
		return
	}
	overdue := l.Overdue(j, passed)
	decision := missed.Policy{}.Decide(overdue, first, l.Now)
	j.Latest = when.Latest(j.Latest, decision.Planned.UTC())
	r := l.Runs.New(j, model.ByTrigger, first)
	r.Count = decision.Missed + 1
	l.Skip(r, ledger.ErrPaused)
	r.Message += overdue.Note()
	for _, i := range passed {
		j.Plans[i].Seek(&j.Cursors[i], l.Now)
	}
}
