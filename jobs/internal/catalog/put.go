package catalog

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"strings"

	"github.com/punctual/punctual/jobs/internal/book"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/requests"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// A Put is one call of Apply. A parsed job is several times the size of a given
// one, so a put keeps only an outline of each, and parses it again to store it.
type Put struct {
	DryRun, CreateOnly bool

	define    func(i int) (*ledger.Definition, *check.FieldError)
	outlines  []outline
	byName    map[string]*outline
	partEnds  []int   // the index after the last job of each part
	storedIDs []int64 // of the jobs that change, by index; 0 for one that has no row
	calendars []checkedCalendar
	prune     *storage.JobFilter
	faults    []error
	changes   []model.Change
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

// SetJobs checks the jobs to store, which job gives by their index.
func (p *Put) SetJobs(count int, job func(i int) model.Job) {
	p.define = func(i int) (*ledger.Definition, *check.FieldError) { return define(job(i)) }
	p.outline(count, func(i int) string { return job(i).Name })
}

// outline makes the outlines of the jobs, and cuts their list into parts.
func (p *Put) outline(count int, nameOf func(i int) string) {
	p.outlines, p.byName = make([]outline, count), make(map[string]*outline, count)
	size := 0
	for i := 0; i < count && len(p.faults) < maxFaults; i++ {
		d, fault := p.define(i)
		if fault == nil && p.byName[d.Spec.Name] != nil {
			fault = check.Invalid("name", "is given twice")
		}
		if fault != nil {
			p.fail(nameOf(i), fault)
			continue
		}
		p.outlines[i] = outline{d.Spec.Name, d.Spec.App, d.Row.Group, d.Spec.Children, sha256.Sum256([]byte(d.Row.Spec)), d.Row.Version, d.Row.Paused}
		p.byName[d.Spec.Name] = &p.outlines[i]
		if size >= partBytes {
			p.partEnds, size = append(p.partEnds, i), 0
		}
		size += max(len(d.Row.Spec), partBytes/putPart)
	}
	p.partEnds = append(p.partEnds, count)
}

// Commit stores all of the jobs or, after any fault, none.
func (p *Put) Commit(ctx context.Context, b *book.Book) ([]model.Change, error) {
	if len(p.faults) > 0 {
		return nil, errors.Join(p.faults...)
	}
	if err := update(ctx, b, p.apply); err != nil {
		return nil, err
	}
	return p.changes, nil
}

// maxFaults is how many faults one error lists.
const maxFaults = 50

// fail notes a fault of a job, unless it is nil.
func (p *Put) fail(job string, fault *check.FieldError) {
	if fault != nil && len(p.faults) < maxFaults {
		fault.Job = check.Clip(strings.TrimSpace(job), check.MaxName)
		p.faults = append(p.faults, fault)
	}
}

func (p *Put) apply(e *edit) error {
	p.faults = nil
	if err := p.compareAll(e); err != nil {
		return err
	}
	p.checkChildren(e)
	prunedIDs := p.findPruned(e)
	calendars, userIDs := p.compareCalendars(e)

	// All jobs are locked now, in the order of their IDs. To lock part by part could deadlock.
	if len(p.partEnds) > 1 {
		for ids := range slices.Chunk(distinctIDs(p.storedIDs, prunedIDs, userIDs), putPart) {
			e.Tx.LockSchedules(ids)
		}
	}
	e.Jobs.Lock(distinctIDs(p.storedIDs[:p.partEnds[0]], prunedIDs, userIDs))
	e.ReadClock()
	if err := p.deletePruned(e, prunedIDs); err != nil {
		return err
	}
	for i, change := range calendars {
		if change.Action != model.Unchanged {
			p.calendars[i].store(e.Ledger)
		}
	}
	p.changes = append(p.changes, calendars...)

	p.store(e.Ledger, e.Ledger, 0, p.partEnds[0])
	for i, to := range p.partEnds[1:] {
		from, part := p.partEnds[i], e.NewPart()
		part.Jobs.Lock(slices.DeleteFunc(distinctIDs(p.storedIDs[from:to]), func(id int64) bool { return e.Jobs.Get(id) != nil }))
		p.store(e.Ledger, part, from, to)
		if len(p.faults) == 0 && !p.DryRun {
			requests.File(part)
			e.SavePart(part)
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
func (p *Put) compareAll(e *edit) error {
	p.changes, p.storedIDs = make([]model.Change, 0, len(p.outlines)+len(p.calendars)), make([]int64, len(p.outlines))
	for part := range slices.Chunk(p.outlines, putPart) {
		stored := ledger.RowsByName(e.Tx, each.Map(part, func(job outline) string { return job.name }))
		for _, job := range part {
			old := stored[job.name]
			change, err := p.compare(job, old)
			if err != nil {
				return err
			}
			if old != nil && change.Action != model.Unchanged {
				p.storedIDs[len(p.changes)] = old.ID
			}
			p.changes = append(p.changes, change)
		}
	}
	return nil
}

// store gives their new definitions to the jobs with indexes from up to, but not including,
// to. It changes each in the ledger part, unless whole has the job already: one job must not
// be in two ledgers.
func (p *Put) store(whole, part *ledger.Ledger, from, to int) {
	var added []*ledger.Job
	pausedGroups := pausedGroups(whole.Tx)
	for i := from; i < to && whole.Tx.Err() == nil; i++ {
		if p.changes[i].Action == model.Unchanged {
			continue
		}
		l := part
		if whole.Jobs.Get(p.storedIDs[i]) != nil {
			l = whole
		}
		j := l.Jobs.Get(p.storedIDs[i])
		if j == nil { // also if it was marked as deleted, and has just gone
			j = ledger.NewJob(l.Now)
			added = append(added, j)
		}
		d, fault := p.define(i)
		if fault == nil {
			fault = redefine(l, j, d, pausedGroups[d.Row.Group])
			j.Row.Version = p.changes[i].Version
		}
		p.fail(p.outlines[i].name, fault)
		l.KeepAlive()
	}
	if len(p.faults) > 0 || p.DryRun {
		return
	}
	part.Jobs.Insert(added)
}

func (p *Put) compare(job outline, old *storage.Job) (model.Change, error) {
	name, expected := job.name, job.version
	switch exists := old != nil && !old.Deleted; {
	case !exists && expected != 0:
		return model.Change{}, check.Refuse(check.ErrConflict, "job %q does not exist, so it cannot be at version %d: it may have been deleted", name, expected)
	case !exists:
		return model.Change{Job: name, Action: model.Created, Version: 1}, nil
	case p.CreateOnly:
		return model.Change{}, check.Refuse(check.ErrConflict, "job %q already exists", name)
	case expected != 0 && expected != old.Version:
		return model.Change{}, check.Refuse(check.ErrConflict, "job %q was changed by someone else: it is at version %d, not %d", name, old.Version, expected)
	case sha256.Sum256([]byte(old.Spec)) != job.spec:
		return model.Change{Job: name, Action: model.Updated, Version: old.Version + 1}, nil
	case job.paused && !old.Paused:
		return model.Change{Job: name, Action: model.Updated, Version: old.Version}, nil
	}
	return model.Change{Job: name, Action: model.Unchanged, Version: old.Version}, nil
}
