package ledger

import (
	"context"
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/trigger"
	"github.com/punctual/punctual/jobs/internal/when"
)

// RunNow queues a run by hand. If params is nil, it has the job's.
func (b *Book) RunNow(ctx context.Context, name string, params *string) (*storage.Run, error) {
	var r *Run
	err := b.addRuns(ctx, name, 1, func(l *Ledger, j *entry) {
		r = l.newRun(j, ByHand, l.Now)
		if params != nil {
			r.Params = *params
		}
		l.queue(r)
	})
	if err != nil {
		return nil, err
	}
	return r.Run, nil
}

// Rerun queues an ended run again. A child stays in its flow; a root starts a new one.
func (b *Book) Rerun(ctx context.Context, runID int64) (*storage.Run, error) {
	old, err := Read(ctx, b, func(r storage.Reader) (*storage.Run, error) { return StoredRun(r, runID) })
	if err != nil {
		return nil, err
	}
	if State(old.State).Open() {
		return nil, check.Refuse(check.ErrConflict, "run %d is still %s: wait for its end, or cancel it", runID, old.State)
	}
	var r *Run
	err = b.addRuns(ctx, old.Job, 1, func(l *Ledger, j *entry) {
		r = nil
		if old.Key != "" && !l.holdKey(j, old.Key) {
			return
		}
		r = l.newRun(j, ByRerun, old.Planned)
		r.Params, r.Parent, r.Flow, r.RerunOf = old.Params, old.Parent, old.Flow, old.ID
		r.Key, r.RootZone = old.Key, old.RootZone
		l.queue(r)
	})
	if err != nil {
		return nil, err
	}
	if r == nil {
		return nil, check.Refuse(check.ErrConflict, "another run with the key of run %d is under way: wait for its end, or cancel it", runID)
	}
	return r.Run, nil
}

// Backfill queues a run for each of the times, in their order.
func (b *Book) Backfill(ctx context.Context, name string, times []time.Time) error {
	return b.addRuns(ctx, name, len(times), func(l *Ledger, j *entry) {
		for i, planned := range times {
			r := l.newRun(j, ByBackfill, planned.UTC())
			r.Backfill = true
			l.queue(r)
			// Nanoseconds apart, a claim finds the next without sorting them all.
			r.DueAt = l.Now.Add(time.Duration(i + 1 - len(times)))
			j.QueuedAt = when.Earliest(j.QueuedAt, r.DueAt)
		}
	})
}

// BackfillTimes lists a job's trigger times from and to the given ones, in its zone.
func (b *Book) BackfillTimes(ctx context.Context, name string, from, to time.Time) ([]time.Time, error) {
	var now time.Time
	j, err := Read(ctx, b, func(r storage.Reader) (*entry, error) {
		now = b.NowIn(r)
		return b.readJob(r, name)
	})
	if err != nil {
		return nil, err
	}
	times, fault := trigger.Past(j.plans, j.cursors, from, to, now)
	if fault != nil {
		fault.Job = j.Spec.Name
		return nil, fault
	}
	for i := range times {
		times[i] = times[i].In(j.Zone())
	}
	return times, nil
}

// readJob gives a job as it is now, with no lock.
func (b *Book) readJob(r storage.Reader, name string) (*entry, error) {
	rows, err := NamedJobs(r, name)
	if err != nil {
		return nil, err
	}
	schedules := r.Schedules(JobIDs(rows))
	if len(schedules) == 0 {
		return nil, check.NoSuchJob(name)
	}
	j := &entry{Schedule: *schedules[0], Definition: b.loadDefinition(rows[0], &calendars{reader: r})}
	j.cursors = trigger.DecodeCursors(j.Cursors, len(j.plans))
	return j, j.broken
}

// addRuns calls add with the named job, if its queue has room for n more runs.
func (b *Book) addRuns(ctx context.Context, name string, n int, add func(*Ledger, *entry)) error {
	rows, err := Read(ctx, b, func(r storage.Reader) ([]*storage.Job, error) { return NamedJobs(r, name) })
	if err != nil {
		return err
	}
	var refused error
	err = b.Submit(ctx, Step{JobID: rows[0].ID, Apply: func(l *Ledger) {
		switch j := l.jobs[rows[0].ID]; {
		case j == nil || j.row.Deleted || j.Spec.Name != rows[0].Name:
			refused = check.NoSuchJob(name)
		case j.Queued+n > check.MaxQueued:
			refused = check.Refuse(check.ErrQueueFull, "job %q already has %d runs waiting, and may have %d", j.Spec.Name, j.Queued, check.MaxQueued)
		default:
			refused = nil
			add(l, j)
		}
	}})
	if err != nil {
		return err
	}
	return refused
}
