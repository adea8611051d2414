package ledger

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"strings"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// A Put is one call of Apply. A parsed job is several times the size of a given
// one, so a put keeps only an outline of each, and parses it again to store it.
type Put struct {
	DryRun, CreateOnly bool

	define    func(i int) (*Definition, *check.FieldError)
	outlines  []outline
	byName    map[string]*outline
	partEnds  []int   // the index after the last job of each part
	storedIDs []int64 // of the jobs that change, by index; 0 for one that has no row
	calendars []calendarEdit
	prune     *storage.JobFilter
	faults    []error
	changes   []Change
}

const (
	// putPart is how many jobs a put reads or locks at a time.
	putPart = 1000
	// partBytes is about how much of the jobs' stored text it has parsed at a time.
	partBytes = 256 << 10
)

// An outline is enough of a job to tell whether it changes, and how it relates to others.
type outline struct {
	name, app, group string
	children         []string
	spec             [sha256.Size]byte
	version          int64
	paused           bool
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

// SetJobs checks the jobs to store, which define parses by their index.
func (p *Put) SetJobs(count int, nameOf func(i int) string, define func(i int) (*Definition, *check.FieldError)) {
	p.define, p.outlines, p.byName = define, make([]outline, count), make(map[string]*outline, count)
	size := 0
	for i := 0; i < count && len(p.faults) < maxFaults; i++ {
		d, fault := define(i)
		if fault == nil && p.byName[d.Spec.Name] != nil {
			fault = check.Invalid("name", "is given twice")
		}
		if fault != nil {
			p.Fail(nameOf(i), fault)
			continue
		}
		p.outlines[i] = outline{d.Spec.Name, d.Spec.App, d.row.Group, d.Spec.Children, sha256.Sum256([]byte(d.row.Spec)), d.row.Version, d.row.Paused}
		p.byName[d.Spec.Name] = &p.outlines[i]
		if size >= partBytes {
			p.partEnds, size = append(p.partEnds, i), 0
		}
		size += max(len(d.row.Spec), partBytes/putPart)
	}
	p.partEnds = append(p.partEnds, count)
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
	p.faults = nil
	if err := p.compareAll(l); err != nil {
		return err
	}
	p.checkChildren(l)
	prunedIDs := p.findPruned(l)
	calendars, userIDs := p.compareCalendars(l)

	if len(p.partEnds) > 1 { // jobs must be locked in one order, so that cannot wait for their parts
		for ids := range slices.Chunk(distinctIDs(p.storedIDs, prunedIDs, userIDs), putPart) {
			l.Tx.LockSchedules(ids)
		}
	}
	l.lock(distinctIDs(p.storedIDs[:p.partEnds[0]], prunedIDs, userIDs))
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

	p.store(l, l, 0, p.partEnds[0])
	for i, to := range p.partEnds[1:] {
		from, part := p.partEnds[i], l.newPart()
		part.lock(slices.DeleteFunc(distinctIDs(p.storedIDs[from:to]), func(id int64) bool { return l.jobs[id] != nil }))
		p.store(l, part, from, to)
		if len(p.faults) == 0 && !p.DryRun {
			l.savePart(part)
		}
	}
	if len(p.faults) > 0 {
		return errors.Join(p.faults...)
	}
	if p.DryRun {
		return errDryRun
	}
	return nil
}

// distinctIDs sorts IDs, and leaves out 0.
func distinctIDs(lists ...[]int64) []int64 {
	ids := slices.DeleteFunc(slices.Concat(lists...), func(id int64) bool { return id == 0 })
	slices.Sort(ids)
	return slices.Compact(ids)
}

// compareAll works out what becomes of each job.
func (p *Put) compareAll(l *Ledger) error {
	p.changes, p.storedIDs = make([]Change, 0, len(p.outlines)+len(p.calendars)), make([]int64, len(p.outlines))
	for part := range slices.Chunk(p.outlines, putPart) {
		stored := rowsByName(l.Tx, each.Map(part, func(job outline) string { return job.name }))
		for _, job := range part {
			old := stored[job.name]
			change, err := p.compare(job, old)
			if err != nil {
				return err
			}
			if old != nil && change.Action != unchanged {
				p.storedIDs[len(p.changes)] = old.ID
			}
			p.changes = append(p.changes, change)
		}
	}
	return nil
}

// store changes the jobs of a range of indexes in part, or in whole where that has them.
func (p *Put) store(whole, part *Ledger, from, to int) {
	var added []*entry
	pausedGroups := pausedGroups(whole.Tx)
	for i := from; i < to && whole.Tx.Err() == nil; i++ {
		if p.changes[i].Action == unchanged {
			continue
		}
		l := part
		if whole.jobs[p.storedIDs[i]] != nil {
			l = whole
		}
		j := l.jobs[p.storedIDs[i]]
		if j == nil { // also if it was marked as deleted, and has just gone
			j = &entry{Definition: &Definition{row: storage.Job{Created: l.Now}}, isNew: true}
			added = append(added, j)
		}
		d, fault := p.define(i)
		if fault == nil {
			fault = l.redefine(j, d, pausedGroups[d.row.Group])
			j.row.Version = p.changes[i].Version
		}
		p.Fail(p.outlines[i].name, fault)
		l.keepAlive()
	}
	if len(p.faults) > 0 || p.DryRun {
		return
	}
	for i, id := range whole.Tx.NewJobIDs(len(added)) {
		added[i].JobID, added[i].row.ID = id, id
	}
	part.Entries = append(part.Entries, added...)
}

func rowsByName(r storage.Reader, names []string) map[string]*storage.Job {
	rows := map[string]*storage.Job{}
	for _, row := range r.JobsByName(names) {
		rows[row.Name] = row
	}
	return rows
}

func (p *Put) compare(job outline, old *storage.Job) (Change, error) {
	name, expected := job.name, job.version
	switch exists := old != nil && !old.Deleted; {
	case !exists && expected != 0:
		return Change{}, check.Refuse(check.ErrConflict, "job %q does not exist, so it cannot be at version %d: it may have been deleted", name, expected)
	case !exists:
		return Change{Job: name, Action: created, Version: 1}, nil
	case p.CreateOnly:
		return Change{}, check.Refuse(check.ErrConflict, "job %q already exists", name)
	case expected != 0 && expected != old.Version:
		return Change{}, check.Refuse(check.ErrConflict, "job %q was changed by someone else: it is at version %d, not %d", name, old.Version, expected)
	case sha256.Sum256([]byte(old.Spec)) != job.spec:
		return Change{Job: name, Action: updated, Version: old.Version + 1}, nil
	case job.paused && !old.Paused:
		return Change{Job: name, Action: updated, Version: old.Version}, nil
	}
	return Change{Job: name, Action: unchanged, Version: old.Version}, nil
}
