package jobs

import (
	"context"
	"time"

	"github.com/punctual/punctual/internal/missed"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// Delete removes jobs: all of them or none. Their waiting runs are canceled,
// running ones finish, and their history stays. It fails with [ErrConflict] for
// a child of a job that remains.
func (s *Scheduler) Delete(ctx context.Context, names ...string) error {
	return s.editJobs(ctx, names, func(l *ledger, entries []*entry) error {
		for _, j := range entries {
			j.edit()
			j.row.Deleted, j.Failures, j.FailedAt = true, 0, time.Time{}
			for state, waiting := range map[State]bool{Queued: j.Queued > 0, Retrying: !j.RetryAt.IsZero()} {
				if waiting {
					for _, r := range l.load(storage.OpenFilter{JobID: j.JobID, State: string(state)}) {
						l.cancel(r, jobDeleted)
					}
				}
			}
		}
		return l.checkOrphans(entries)
	})
}

func (l *ledger) checkOrphans(deleted []*entry) error {
	ref, gone := "\nchild ", map[string]bool{}
	for _, j := range deleted {
		gone[j.job.Name] = true
	}
	if len(deleted) == 1 {
		ref = childRef(deleted[0].job.Name)
	}
	for _, row := range l.tx.FindJobs(storage.JobFilter{Ref: ref}) {
		parent, _ := decodeJob(row)
		for _, child := range parent.Children {
			if gone[child] && !gone[parent.Name] {
				return refuse(ErrConflict, "job %q is a child of job %q: take it off that job first", child, parent.Name)
			}
		}
	}
	return nil
}

// Pause stops the jobs' triggers, and skips their runs as children. Runs that
// are open go on, and [Scheduler.RunNow] still works.
func (s *Scheduler) Pause(ctx context.Context, names ...string) error {
	return s.setPaused(ctx, names, true)
}

// Resume undoes Pause. Repeating triggers go on from now, and their times during
// the pause are recorded as skipped; a one-off time that has passed counts as
// missed. A job stays held while its group is paused.
func (s *Scheduler) Resume(ctx context.Context, names ...string) error {
	return s.setPaused(ctx, names, false)
}

func (s *Scheduler) setPaused(ctx context.Context, names []string, paused bool) error {
	return s.editJobs(ctx, names, func(l *ledger, entries []*entry) error {
		for _, j := range entries {
			l.hold(j, paused, j.row.GroupPaused)
		}
		return nil
	})
}

const groupNamespace = reservedPrefix + "paused-groups"

// PauseGroup pauses every job that is or comes to be in the group.
func (s *Scheduler) PauseGroup(ctx context.Context, group string) error {
	return s.setGroupPaused(ctx, lookup(group), true)
}

// ResumeGroup undoes PauseGroup. Jobs that were paused by name stay paused.
func (s *Scheduler) ResumeGroup(ctx context.Context, group string) error {
	return s.setGroupPaused(ctx, lookup(group), false)
}

func (s *Scheduler) setGroupPaused(ctx context.Context, group string, paused bool) error {
	if fault := checkName("group", group); fault != nil {
		return fault
	}
	return s.editCatalog(ctx, func(l *ledger) error {
		members := l.lock(jobIDs(l.tx.FindJobs(storage.JobFilter{Group: group})))
		if len(members) == 0 && !pausedGroups(l.tx)[group] {
			return refuse(ErrNotFound, "there is no job in group %q", group)
		}
		for _, j := range members {
			l.hold(j, j.row.Paused, paused)
		}
		if paused {
			l.tx.PutRecord(&storage.Record{Namespace: groupNamespace, Key: group}, nil, l.now)
		} else {
			l.tx.DeleteRecord(groupNamespace, group)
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

func (l *ledger) hold(j *entry, paused, groupPaused bool) {
	if j.row.Paused == paused && j.row.GroupPaused == groupPaused {
		return
	}
	j.edit()
	if j.row.Paused, j.row.GroupPaused = paused, groupPaused; !j.paused() {
		l.resume(j)
	}
	l.keepAlive()
}

// resume skips the times that repeating triggers had during the pause.
func (l *ledger) resume(j *entry) {
	var first time.Time
	var passed []int
	for i, c := range j.cursors {
		if j.plans[i].repeats() && hasCome(c.next, l.now) {
			first, passed = earliest(first, c.next), append(passed, i)
		}
	}
	if len(passed) == 0 {
		return
	}
	decision := missed.Policy{}.Decide(j.joinedTimes(passed), first, l.now)
	r := l.newRun(j, ByTrigger, first)
	r.Count, j.Latest = decision.Missed+1, latest(j.Latest, decision.Planned.UTC())
	l.skip(r, errPaused)
	for _, i := range passed {
		j.plans[i].seek(&j.cursors[i], l.now)
	}
}

// editJobs locks the named jobs for change, or fails if one does not exist.
func (s *Scheduler) editJobs(ctx context.Context, names []string, change func(*ledger, []*entry) error) error {
	return s.editCatalog(ctx, func(l *ledger) error {
		rows, err := namedJobs(l.tx, names...)
		if err != nil {
			return err
		}
		return change(l, l.lock(jobIDs(rows)))
	})
}

func namedJobs(r storage.Reader, names ...string) ([]*storage.Job, error) {
	names = lookups(names)
	stored, rows := rowsByName(r, names), make([]*storage.Job, len(names))
	for i, name := range names {
		if rows[i] = stored[name]; rows[i] == nil || rows[i].Deleted {
			return nil, noSuchJob(name)
		}
	}
	return rows, nil
}

// RunNow queues a run, even of a paused job, for any node that has its handler.
// The overlap policy applies. The job's own times are not affected.
func (s *Scheduler) RunNow(ctx context.Context, name string) (Run, error) {
	return s.runNow(ctx, name, nil)
}

// RunNowWith is RunNow with other parameters.
func (s *Scheduler) RunNowWith(ctx context.Context, name, params string) (Run, error) {
	if fault := checkText("params", params, MaxParams); fault != nil {
		return Run{}, fault
	}
	return s.runNow(ctx, name, &params)
}

func (s *Scheduler) runNow(ctx context.Context, name string, params *string) (Run, error) {
	rows, err := read(ctx, s, func(r storage.Reader) ([]*storage.Job, error) { return namedJobs(r, name) })
	if err != nil {
		return Run{}, err
	}
	var r *openRun
	var refused error
	err = s.submit(ctx, step{jobID: rows[0].ID, apply: func(l *ledger) {
		switch j := l.jobs[rows[0].ID]; {
		case j == nil || j.row.Deleted:
			refused = noSuchJob(name)
		case j.Queued >= MaxQueued:
			refused = refuse(ErrQueueFull, "job %q already has %d runs waiting", j.job.Name, MaxQueued)
		default:
			if r, refused = l.enqueue(j, ByHand), nil; params != nil {
				r.Params = *params
			}
		}
	}})
	if err != nil {
		return Run{}, err
	}
	if refused != nil {
		return Run{}, refused
	}
	return publicRun(r.Run), nil
}

// Cancel ends a waiting run at once. For a running one it cancels the handler's
// context, on whichever node has it; the run is canceled when the handler has
// returned an error. No retry follows. It fails with [ErrEnded] if it is too late.
func (s *Scheduler) Cancel(ctx context.Context, runID int64) error {
	var found bool
	err := s.submit(ctx, step{runID: runID, apply: func(l *ledger) {
		r := l.openRun(runID)
		if found = r != nil; found {
			l.cancel(r, "canceled on request")
		}
	}})
	if err != nil || found {
		return err
	}
	if _, err := s.GetRun(ctx, runID); err != nil {
		return err
	}
	return refuse(ErrEnded, "run %d has already ended", runID)
}
