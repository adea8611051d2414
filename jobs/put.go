package jobs

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
)

// Put creates or replaces jobs: all of them or, after any refusal, none. Faults
// are *[FieldError] values, joined. A trigger that is unchanged keeps its next
// time and its count, and a paused job stays paused, so a program may put its
// jobs at every start.
func (s *Scheduler) Put(ctx context.Context, jobs ...Job) error {
	_, err := s.Apply(ctx, PutOptions{}, jobs...)
	return err
}

// PutOptions vary what [Scheduler.Apply] does.
type PutOptions struct {
	DryRun     bool // check and report, but store nothing
	CreateOnly bool // fail with ErrConflict if a job exists
}

// Change is what [Scheduler.Apply] did to one job.
type Change struct {
	Job     string `json:"job"`
	Action  Action `json:"action"`
	Version int64  `json:"version"`
}

// Action is a kind of [Change].
type Action string

// The kinds of change.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Unchanged Action = "unchanged"
)

// Apply is Put with options, and says what became of each job.
func (s *Scheduler) Apply(ctx context.Context, options PutOptions, jobs ...Job) ([]Change, error) {
	p := put{PutOptions: options, byName: make(map[string]*definition, len(jobs))}
	for _, job := range jobs {
		d, fault := newDefinition(job)
		if fault == nil && p.byName[d.job.Name] != nil {
			fault = invalid("name", "is given twice")
		}
		if p.fail(job.Name, fault); fault == nil {
			p.definitions, p.byName[d.job.Name] = append(p.definitions, d), d
		}
	}
	err := errors.Join(p.faults...)
	if err == nil {
		err = s.editCatalog(ctx, p.apply)
	}
	if err != nil {
		return nil, err
	}
	return p.changes, nil
}

// A put is one call of Apply.
type put struct {
	PutOptions
	definitions []*definition
	byName      map[string]*definition
	faults      []error
	changes     []Change
}

// maxFaults is how many faults one error lists.
const maxFaults = 50

func (p *put) fail(job string, fault *FieldError) {
	if fault != nil && len(p.faults) < maxFaults {
		fault.Job = clip(strings.TrimSpace(job), MaxName)
		p.faults = append(p.faults, fault)
	}
}

func (p *put) apply(l *ledger) error {
	p.faults, p.changes = nil, make([]Change, len(p.definitions))
	stored := rowsByName(l.tx, mapped(p.definitions, func(d *definition) string { return d.job.Name }))
	var changedIDs []int64
	for i, d := range p.definitions {
		old := stored[d.job.Name]
		change, err := p.compare(d, old)
		if err != nil {
			return err
		}
		if p.changes[i] = change; old != nil && change.Action != Unchanged {
			changedIDs = append(changedIDs, old.ID)
		}
	}
	p.checkChildren(l)
	l.lock(changedIDs)
	l.readClock()
	var created []*entry
	pausedGroups := pausedGroups(l.tx)
	for i, d := range p.definitions {
		if p.changes[i].Action == Unchanged || l.tx.Err() != nil {
			continue
		}
		j := &entry{definition: &definition{row: storage.Job{Created: l.now}}, isNew: true}
		if old := stored[d.job.Name]; old != nil && l.jobs[old.ID] != nil { // a deleted job can go at any time
			j = l.jobs[old.ID]
		} else {
			created = append(created, j)
		}
		p.fail(d.job.Name, l.redefine(j, d, pausedGroups[d.job.Group]))
		j.row.Version = p.changes[i].Version
		l.keepAlive()
	}
	if len(p.faults) > 0 {
		return errors.Join(p.faults...)
	}
	if p.DryRun {
		return errDryRun
	}
	for i, id := range l.tx.NewJobIDs(len(created)) {
		created[i].JobID, created[i].row.ID = id, id
	}
	l.entries = append(l.entries, created...)
	return nil
}

func rowsByName(r storage.Reader, names []string) map[string]*storage.Job {
	rows := map[string]*storage.Job{}
	for _, row := range r.JobsByName(names) {
		rows[row.Name] = row
	}
	return rows
}

func (p *put) compare(d *definition, old *storage.Job) (Change, error) {
	name, expected := d.job.Name, d.job.Version
	switch exists := old != nil && !old.Deleted; {
	case !exists && expected != 0:
		return Change{}, refuse(ErrConflict, "job %q does not exist, so it cannot be at version %d: it may have been deleted", name, expected)
	case !exists:
		return Change{name, Created, 1}, nil
	case p.CreateOnly:
		return Change{}, refuse(ErrConflict, "job %q already exists", name)
	case expected != 0 && expected != old.Version:
		return Change{}, refuse(ErrConflict, "job %q was changed by someone else: it is at version %d, not %d", name, old.Version, expected)
	case old.Spec != d.row.Spec:
		return Change{name, Updated, old.Version + 1}, nil
	case d.row.Paused && !old.Paused:
		return Change{name, Updated, old.Version}, nil
	}
	return Change{name, Unchanged, old.Version}, nil
}

// redefine gives an entry a new definition.
func (l *ledger) redefine(j *entry, d *definition, groupPaused bool) *FieldError {
	old, oldCursors := j.definition, j.cursors
	if old.row.Deleted {
		old, j.Latest = &definition{row: storage.Job{ID: j.JobID, Created: l.now}}, time.Time{}
	}
	j.definition = d
	j.edit()
	j.row.ID, j.row.Created, j.row.Updated = old.row.ID, old.row.Created, l.now
	j.row.Paused, j.row.GroupPaused = j.row.Paused || old.row.Paused, groupPaused
	if fault := j.attach(&l.calendars); fault != nil {
		return fault
	}
	kept := map[Trigger][]int{}
	for i, p := range old.plans {
		kept[p.timing()] = append(kept[p.timing()], i)
	}
	j.cursors = make([]cursor, len(j.plans))
	for i := range j.plans {
		p, c := &j.plans[i], &j.cursors[i]
		if same := kept[p.timing()]; len(same) > 0 {
			if *c, kept[p.timing()] = oldCursors[same[0]], same[1:]; p.Trigger != old.plans[same[0]].Trigger {
				p.replan(c, l.now, j.Latest)
			}
		} else if *c = p.begin(l.now, j.Latest); c.next.IsZero() {
			return inTrigger(i, p.neverFires(l.now))
		} else if hasCome(c.next, j.Latest) && l.recorded(j, c.next) {
			p.pass(c, c.next, l.now, false)
		}
	}
	if old.paused() && !j.paused() {
		l.resume(j)
	}
	return nil
}

func (p *plan) neverFires(now time.Time) *FieldError {
	if hasCome(p.EndAt, now) {
		return invalid("endAt", "has passed, so the trigger would never fire")
	}
	return invalid(p.kinds()[0], "never fires: there is no time left that is %s", p.describe())
}

// recorded reports whether a planned time has a run.
func (l *ledger) recorded(j *entry, planned time.Time) bool {
	filter := runFilter(nil)
	filter.Job, filter.From, filter.To, filter.Limit = j.job.Name, planned, planned.Add(1), 1
	return len(l.tx.FindRuns(filter)) > 0
}

// checkChildren refuses children that do not exist or that lead back to their parent.
func (p *put) checkChildren(l *ledger) {
	children := p.loadFamily(l)
	const onPath, finished = 1, 2
	visited := map[string]int{}
	var path []string
	var visit func(name string)
	visit = func(name string) {
		visited[name], path = onPath, append(path, name)
		for i, child := range children[name] {
			if _, exists := children[child]; !exists {
				p.fail(name, invalid(childField(i), "there is no job %q", child))
			} else if visited[child] == onPath {
				p.failCycle(path[slices.Index(path, child):])
			} else if visited[child] != finished {
				visit(child)
			}
		}
		visited[name], path = finished, path[:len(path)-1]
	}
	for _, d := range p.definitions {
		if len(d.job.Children) > 0 && visited[d.job.Name] == 0 {
			visit(d.job.Name)
		}
	}
}

// failCycle blames a job that is being put: the stored ones have no cycle among them.
func (p *put) failCycle(cycle []string) {
	first := max(slices.IndexFunc(cycle, func(name string) bool { return p.byName[name] != nil }), 0)
	cycle = slices.Concat(cycle[first:], cycle[:first+1])
	index := slices.Index(cmp.Or(p.byName[cycle[0]], &definition{}).job.Children, cycle[1])
	p.fail(cycle[0], invalid(childField(index), "makes a cycle: %.500s", strings.Join(cycle, " → ")))
}

// loadFamily maps each job that can be reached from those being put to its children.
func (p *put) loadFamily(l *ledger) map[string][]string {
	children := map[string][]string{}
	var wanted []string
	for _, d := range p.definitions {
		children[d.job.Name], wanted = d.job.Children, append(wanted, d.job.Children...)
	}
	for len(wanted) > 0 {
		rows := l.tx.JobsByName(slices.DeleteFunc(wanted, func(name string) bool { _, known := children[name]; return known }))
		wanted = nil
		for _, row := range rows {
			if job, _ := decodeJob(row); !row.Deleted {
				children[row.Name], wanted = job.Children, append(wanted, job.Children...)
			}
		}
	}
	return children
}
