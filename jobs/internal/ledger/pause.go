package ledger

import (
	"context"
	"time"

	"github.com/punctual/punctual/internal/missed"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
)

// SetPaused pauses or resumes jobs: all of them or none.
func (b *Book) SetPaused(ctx context.Context, names []string, paused bool) error {
	return b.editJobs(ctx, names, func(l *Ledger, entries []*entry) error {
		for _, j := range entries {
			l.hold(j, paused, j.row.GroupPaused)
		}
		return nil
	})
}

const groupNamespace = storage.SystemPrefix + "paused-groups"

// SetGroupPaused pauses or resumes a group, and so its present and later jobs.
func (b *Book) SetGroupPaused(ctx context.Context, group string, paused bool) error {
	if fault := check.Name("group", group); fault != nil {
		return fault
	}
	return b.editCatalog(ctx, func(l *Ledger) error {
		members := l.lock(JobIDs(l.Tx.FindJobs(storage.JobFilter{Group: group})))
		if len(members) == 0 && !pausedGroups(l.Tx)[group] {
			return check.Refuse(check.ErrNotFound, "there is no job in group %q", group)
		}
		for _, j := range members {
			l.hold(j, j.row.Paused, paused)
		}
		if paused {
			l.Tx.PutRecord(&storage.Record{Namespace: groupNamespace, Key: group}, nil, l.Now)
		} else {
			l.Tx.DeleteRecord(groupNamespace, group)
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

func (l *Ledger) hold(j *entry, paused, groupPaused bool) {
	if j.row.Paused == paused && j.row.GroupPaused == groupPaused {
		return
	}
	j.edit()
	j.row.Paused, j.row.GroupPaused = paused, groupPaused
	if !j.paused() {
		l.resume(j)
	}
	l.keepAlive()
}

// resume skips the times that repeating triggers had during the pause.
func (l *Ledger) resume(j *entry) {
	var first time.Time
	var passed []int
	for i, c := range j.cursors {
		if j.plans[i].Repeats() && when.HasCome(c.Next, l.Now) {
			first, passed = when.Earliest(first, c.Next), append(passed, i)
		}
	}
	if len(passed) == 0 {
		return
	}
	overdue := l.overdue(j, passed)
	decision := missed.Policy{}.Decide(overdue, first, l.Now)
	r := l.newRun(j, ByTrigger, first)
	r.Count, j.Latest = decision.Missed+1, when.Latest(j.Latest, decision.Planned.UTC())
	l.skip(r, errPaused)
	r.Message += countNote(overdue)
	for _, i := range passed {
		j.plans[i].Seek(&j.cursors[i], l.Now)
	}
}
