package catalog

import (
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/flows"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/settle"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/trigger"
	"github.com/punctual/punctual/jobs/internal/when"
	"github.com/punctual/punctual/jobs/model"
)

// redefine gives a locked job, or a new one, the definition d.
func redefine(l *ledger.Ledger, j *ledger.Job, d *ledger.Definition, groupPaused bool) *check.FieldError {
	old, oldCursors := j.Definition, j.Cursors
	// A deleted job keeps its row while it has attempts under way. The new job takes over that
	// row, so the old job's attempts count against the new one's slots and rates.
	if old.Row.Deleted {
		for _, r := range l.Runs.Load(storage.OpenFilter{JobID: j.JobID, State: model.Running}) {
			r.Superseded = ledger.JobDeleted
			r.Touch()
		}
		old = &ledger.Definition{Row: storage.Job{ID: j.JobID, Created: l.Now}}
		j.Latest = time.Time{}
	}
	flows.Unlink(l, old.Spec.Children, d.Spec.Children)
	if old.Spec.Join && !d.Spec.Join {
		l.Pending.Unjoined = append(l.Pending.Unjoined, d.Spec.Name)
	}
	j.Redefine(d)
	j.Row.ID, j.Row.Created, j.Row.Updated = old.Row.ID, old.Row.Created, l.Now
	j.Row.Paused, j.Row.GroupPaused = j.Row.Paused || old.Row.Paused, groupPaused
	if fault := j.Attach(l.Jobs.Calendars); fault != nil {
		return fault
	}
	if fault := placeCursors(l, j, old.Plans, oldCursors); fault != nil {
		return fault
	}

	if j.HadRequests() && (old.Spec.TenantConcurrency != j.Spec.TenantConcurrency || old.Spec.TenantRate != j.Spec.TenantRate) {
		l.QueueOf(j).Replan(&j.Spec)
	}
	if old.Spec.App != j.Spec.App && j.Running+j.Serving > 0 {
		for _, r := range l.Runs.Load(storage.OpenFilter{JobID: j.JobID, State: model.Retrying}) {
			settle.EndWait(l, r) // for a worker of the old app
		}
	}
	if old.IsPaused() && !j.IsPaused() {
		skipPausedTimes(l, j)
	}
	return nil
}

// placeCursors gives each of a job's triggers a cursor. One that the job had before
// keeps its own, so that putting a job again changes none of its times.
func placeCursors(l *ledger.Ledger, j *ledger.Job, oldPlans []trigger.Plan, oldCursors []trigger.Cursor) *check.FieldError {
	unmatched := map[model.Trigger][]int{} // the indexes of the old triggers
	for i, p := range oldPlans {
		identity := trigger.Identity(p.Trigger)
		unmatched[identity] = append(unmatched[identity], i)
	}
	j.Cursors = make([]trigger.Cursor, len(j.Plans))
	for i := range j.Plans {
		p, c := &j.Plans[i], &j.Cursors[i]
		identity := trigger.Identity(p.Trigger)
		if same := unmatched[identity]; len(same) > 0 {
			*c, unmatched[identity] = oldCursors[same[0]], same[1:]
			if p.Trigger != oldPlans[same[0]].Trigger {
				p.Replan(c, l.Now, j.Latest)
			}
			continue
		}
		*c = p.Begin(l.Now, j.Latest)
		if c.Next.IsZero() && p.NeedsATime() {
			return check.InTrigger(i, p.NeverFires(l.Now))
		}
		// A one-off time that was removed and is put again must not get a second run.
		if when.HasCome(c.Next, j.Latest) && hasRunFor(l.Tx, j, c.Next) {
			p.Pass(c, c.Next, l.Now, false)
		}
	}
	return nil
}

func hasRunFor(r storage.Reader, j *ledger.Job, planned time.Time) bool {
	return len(r.FindRuns(storage.RunFilter{States: model.States(), Job: j.Spec.Name, From: planned, To: planned.Add(1), Limit: 1})) > 0
}
