package ledger

import (
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/trigger"
	"github.com/punctual/punctual/jobs/internal/when"
)

// redefine gives an entry a new definition.
func (l *Ledger) redefine(j *entry, d *Definition, groupPaused bool) *check.FieldError {
	old, oldCursors := j.Definition, j.cursors
	if old.row.Deleted {
		old, j.Latest = &Definition{row: storage.Job{ID: j.JobID, Created: l.Now}}, time.Time{}
	}
	l.unlink(old.Spec.Children, d.Spec.Children)
	if old.Spec.Join && !d.Spec.Join {
		l.unjoined = append(l.unjoined, d.Spec.Name)
	}
	j.Definition = d
	j.edited = false // so that it gets a copy of d, even if a calendar has edited it
	j.edit()
	j.row.ID, j.row.Created, j.row.Updated = old.row.ID, old.row.Created, l.Now
	j.row.Paused, j.row.GroupPaused = j.row.Paused || old.row.Paused, groupPaused
	if fault := j.attach(&l.calendars); fault != nil {
		return fault
	}
	kept := map[trigger.Spec][]int{}
	for i, p := range old.plans {
		kept[p.Timing()] = append(kept[p.Timing()], i)
	}
	j.cursors = make([]trigger.Cursor, len(j.plans))
	for i := range j.plans {
		p, c := &j.plans[i], &j.cursors[i]
		if same := kept[p.Timing()]; len(same) > 0 {
			*c, kept[p.Timing()] = oldCursors[same[0]], same[1:]
			if p.Spec != old.plans[same[0]].Spec {
				p.Replan(c, l.Now, j.Latest)
			}
		} else if *c = p.Begin(l.Now, j.Latest); c.Next.IsZero() && p.NeedsATime() {
			return check.InTrigger(i, p.NeverFires(l.Now))
		} else if when.HasCome(c.Next, j.Latest) && l.recorded(j, c.Next) {
			p.Pass(c, c.Next, l.Now, false)
		}
	}
	if old.Spec.App != j.Spec.App && j.Running+j.Serving > 0 {
		l.endWaits(j)
	}
	if old.paused() && !j.paused() {
		l.resume(j)
	}
	return nil
}

// recorded reports whether a planned time has a run.
func (l *Ledger) recorded(j *entry, planned time.Time) bool {
	filter := EveryState()
	filter.Job, filter.From, filter.To, filter.Limit = j.Spec.Name, planned, planned.Add(1), 1
	return len(l.Tx.FindRuns(filter)) > 0
}
