package ledger

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/trigger"
	"github.com/punctual/punctual/jobs/internal/when"
)

// A Put is one call of Apply.
type Put struct {
	DryRun, CreateOnly bool

	definitions []*Definition
	byName      map[string]*Definition
	calendars   []calendarEdit
	prune       *storage.JobFilter
	faults      []error
	changes     []Change
}

// Change is what a put did to one job or one calendar.
type Change struct {
	Job, Calendar, Action string
	Version               int64
}

// The values of jobs.Action.
const (
	created   = "created"
	updated   = "updated"
	unchanged = "unchanged"
	deleted   = "deleted"
)

// Add takes one more job to store.
func (p *Put) Add(d *Definition) {
	if p.byName[d.Spec.Name] != nil {
		p.Fail(d.Spec.Name, check.Invalid("name", "is given twice"))
		return
	}
	if p.byName == nil {
		p.byName = map[string]*Definition{}
	}
	p.definitions = append(p.definitions, d)
	p.byName[d.Spec.Name] = d
}

// Put stores all of the jobs or, after any fault, none.
func (b *Book) Put(ctx context.Context, p *Put) ([]Change, error) {
	if len(p.faults) > 0 {
		return nil, errors.Join(p.faults...)
	}
	if err := b.editCatalog(ctx, p.apply); err != nil {
		return nil, err
	}
	return p.changes, nil
}

// maxFaults is how many faults one error lists.
const maxFaults = 50

// Fail notes a fault of a job, unless it is nil.
func (p *Put) Fail(job string, fault *check.FieldError) {
	if fault != nil && len(p.faults) < maxFaults {
		fault.Job = check.Clip(strings.TrimSpace(job), check.MaxName)
		p.faults = append(p.faults, fault)
	}
}

func (p *Put) apply(l *Ledger) error {
	p.faults, p.changes = nil, make([]Change, len(p.definitions))
	stored := rowsByName(l.Tx, each.Map(p.definitions, func(d *Definition) string { return d.Spec.Name }))
	var changedIDs []int64
	for i, d := range p.definitions {
		old := stored[d.Spec.Name]
		change, err := p.compare(d, old)
		if err != nil {
			return err
		}
		p.changes[i] = change
		if old != nil && change.Action != unchanged {
			changedIDs = append(changedIDs, old.ID)
		}
	}
	p.checkChildren(l)
	prunedIDs := p.findPruned(l)
	calendars, userIDs := p.compareCalendars(l)
	// All at once, since jobs must be locked in one order.
	l.lock(slices.Compact(slices.Sorted(slices.Values(slices.Concat(changedIDs, prunedIDs, userIDs)))))
	l.readClock()
	if err := p.deletePruned(l, prunedIDs); err != nil {
		return err
	}
	for i, change := range calendars {
		if change.Action != unchanged {
			p.calendars[i].store(l)
		}
	}
	p.changes = append(p.changes, calendars...)
	var added []*entry
	pausedGroups := pausedGroups(l.Tx)
	for i, d := range p.definitions {
		if p.changes[i].Action == unchanged || l.Tx.Err() != nil {
			continue
		}
		j := &entry{Definition: &Definition{row: storage.Job{Created: l.Now}}, isNew: true}
		if old := stored[d.Spec.Name]; old != nil && l.jobs[old.ID] != nil { // a deleted job can go at any time
			j = l.jobs[old.ID]
		} else {
			added = append(added, j)
		}
		p.Fail(d.Spec.Name, l.redefine(j, d, pausedGroups[d.row.Group]))
		j.row.Version = p.changes[i].Version
		l.keepAlive()
	}
	if len(p.faults) > 0 {
		return errors.Join(p.faults...)
	}
	if p.DryRun {
		return errDryRun
	}
	for i, id := range l.Tx.NewJobIDs(len(added)) {
		added[i].JobID, added[i].row.ID = id, id
	}
	l.Entries = append(l.Entries, added...)
	return nil
}

func rowsByName(r storage.Reader, names []string) map[string]*storage.Job {
	rows := map[string]*storage.Job{}
	for _, row := range r.JobsByName(names) {
		rows[row.Name] = row
	}
	return rows
}

func (p *Put) compare(d *Definition, old *storage.Job) (Change, error) {
	name, expected := d.Spec.Name, d.row.Version
	switch exists := old != nil && !old.Deleted; {
	case !exists && expected != 0:
		return Change{}, check.Refuse(check.ErrConflict, "job %q does not exist, so it cannot be at version %d: it may have been deleted", name, expected)
	case !exists:
		return Change{Job: name, Action: created, Version: 1}, nil
	case p.CreateOnly:
		return Change{}, check.Refuse(check.ErrConflict, "job %q already exists", name)
	case expected != 0 && expected != old.Version:
		return Change{}, check.Refuse(check.ErrConflict, "job %q was changed by someone else: it is at version %d, not %d", name, old.Version, expected)
	case old.Spec != d.row.Spec:
		return Change{Job: name, Action: updated, Version: old.Version + 1}, nil
	case d.row.Paused && !old.Paused:
		return Change{Job: name, Action: updated, Version: old.Version}, nil
	}
	return Change{Job: name, Action: unchanged, Version: old.Version}, nil
}

// redefine gives an entry a new definition.
func (l *Ledger) redefine(j *entry, d *Definition, groupPaused bool) *check.FieldError {
	old, oldCursors := j.Definition, j.cursors
	if old.row.Deleted {
		old, j.Latest = &Definition{row: storage.Job{ID: j.JobID, Created: l.Now}}, time.Time{}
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
		} else if *c = p.Begin(l.Now, j.Latest); c.Next.IsZero() && !p.Off() {
			return check.InTrigger(i, p.NeverFires(l.Now))
		} else if when.HasCome(c.Next, j.Latest) && l.recorded(j, c.Next) {
			p.Pass(c, c.Next, l.Now, false)
		}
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
