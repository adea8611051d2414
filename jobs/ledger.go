package jobs

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
)

// A ledger is one transaction's view of some jobs and their open runs. Every
// change of state is made here, in memory, and then written in one go: that is
// what lets a transaction serve hundreds of runs.
type ledger struct {
	s         *Scheduler
	tx        storage.Tx
	now       time.Time
	calendars almanac
	lastQuery time.Time // in real time

	jobs     map[int64]*entry
	runs     map[int64]*openRun
	entries  []*entry   // in the order of locking
	touched  []*openRun // in the order of loading or making
	attempts []*storage.Attempt

	// What is to happen after the commit.
	started  []*openRun
	canceled []int64
	notices  []func()
}

// An entry is a locked job.
type entry struct {
	storage.Schedule
	*definition
	cursors       []cursor
	stored        storage.Schedule
	isNew, edited bool
}

// An openRun is a run that was open when the ledger met it, or that it made.
type openRun struct {
	*storage.Run
	entry   *entry
	parts   []part
	isNew   bool
	changed bool
}

// update runs change in a transaction and, once that is committed, tells
// whoever should know. change may be called more than once.
func (s *Scheduler) update(ctx context.Context, change func(*ledger) error) (*ledger, error) {
	var l *ledger
	err := s.store.Write(ctx, func(tx storage.Tx) error {
		l = &ledger{s: s, tx: tx, calendars: almanac{reader: tx}, jobs: map[int64]*entry{}, runs: map[int64]*openRun{}}
		if err := change(l); err != nil {
			return err
		}
		l.save()
		return nil
	})
	if err != nil {
		return nil, err
	}
	s.announce(l)
	return l, nil
}

// editCatalog is update for changes to jobs, calendars and groups.
func (s *Scheduler) editCatalog(ctx context.Context, change func(*ledger) error) error {
	_, err := s.update(ctx, func(l *ledger) error {
		l.tx.LockCatalog()
		l.readClock()
		return change(l)
	})
	if errors.Is(err, errDryRun) {
		return nil
	}
	return err
}

var errDryRun = errors.New("dry run")

func (l *ledger) readClock() { l.now, l.lastQuery = l.s.nowIn(l.tx), time.Now() }

// keepAlive goes between steps of long work, so that the database does not take
// this node for frozen.
func (l *ledger) keepAlive() {
	if time.Since(l.lastQuery) > time.Second/2 {
		l.tx.Now()
		l.lastQuery = time.Now()
	}
}

func (l *ledger) lock(jobIDs []int64) []*entry { return l.admit(l.tx.LockSchedules(jobIDs)) }

// maxCachedSpec keeps jobs with large parameters out of the cache, which counts
// entries and not bytes.
const maxCachedSpec = 2048

// admit adds locked schedules to the ledger, with their definitions.
func (l *ledger) admit(schedules []*storage.Schedule) []*entry {
	entries := make([]*entry, len(schedules))
	var unknown []int64
	for i, schedule := range schedules {
		j := &entry{Schedule: *schedule, stored: *schedule}
		if j.definition, _ = l.s.definitions.Get(definitionKey{j.JobID, j.Revision}); j.definition == nil {
			unknown = append(unknown, j.JobID)
		}
		entries[i], l.jobs[j.JobID] = j, j
	}
	for _, row := range l.tx.Jobs(unknown) {
		j := l.jobs[row.ID]
		j.definition = loadDefinition(row, &l.calendars)
		if j.broken == nil && len(row.Spec) <= maxCachedSpec {
			l.s.definitions.Add(definitionKey{j.JobID, j.Revision}, j.definition)
		}
		l.keepAlive()
	}
	for _, j := range entries {
		if j.definition == nil { // only after an error
			j.definition = &definition{broken: noSuchJob("")}
		}
		j.cursors = decodeCursors(j.Cursors, len(j.plans))
	}
	l.entries = append(l.entries, entries...)
	return entries
}

// edit makes the entry's definition its own to change.
func (j *entry) edit() {
	if !j.edited {
		j.definition = new(*j.definition)
		j.plans = slices.Clone(j.plans)
		j.edited = true
		j.Revision++
	}
}

// load returns the matching open runs of locked jobs, as the ledger now has them.
func (l *ledger) load(filter storage.OpenFilter) (runs []*openRun) {
	for _, row := range l.tx.OpenRuns(filter) {
		r := l.runs[row.ID]
		if r == nil {
			if l.jobs[row.JobID] == nil {
				continue
			}
			r = &openRun{Run: row, entry: l.jobs[row.JobID], parts: decodeParts(row.Parts)}
			l.runs[row.ID], l.touched = r, append(l.touched, r)
		}
		if filter.State == "" || filter.State == r.State {
			runs = append(runs, r)
		}
	}
	return runs
}

// newRun makes a run that has no state yet, and no ID until the ledger is saved.
func (l *ledger) newRun(j *entry, cause Cause, planned time.Time) *openRun {
	r := &openRun{entry: j, isNew: true, Run: &storage.Run{
		JobID: j.JobID, Job: j.job.Name, App: j.job.App, Handler: j.job.Handler, Params: j.job.Params,
		Cause: string(cause), Planned: planned, DueAt: planned, Count: 1,
	}}
	l.touched = append(l.touched, r)
	return r
}

func (r *openRun) is(state State) bool { return r.State == string(state) }

func (r *openRun) set(state State) { r.State, r.changed = string(state), true }

func (l *ledger) save() {
	changes := storage.Changes{Attempts: l.attempts}
	for _, j := range l.entries {
		j.save(&changes)
		l.keepAlive()
	}
	newRuns := 0
	for _, r := range l.touched {
		if r.isNew {
			newRuns++
		}
	}
	ids := l.tx.NewRunIDs(newRuns)
	for _, r := range l.touched {
		if r.isNew {
			r.ID, ids = ids[0], ids[1:]
		}
		r.save(&changes)
	}
	changes.Rollups = rollUp(changes.EndedRuns, l.now)
	l.tx.Save(&changes)
}

func (j *entry) save(changes *storage.Changes) {
	if j.row.Deleted && j.Running == 0 {
		changes.DeletedJobs = append(changes.DeletedJobs, j.JobID)
		return
	}
	j.planWake()
	switch {
	case j.isNew:
		changes.NewJobs = append(changes.NewJobs, &j.row)
		changes.NewSchedules = append(changes.NewSchedules, &j.Schedule)
		return
	case j.edited:
		changes.Jobs = append(changes.Jobs, &j.row)
	}
	if j.Schedule != j.stored {
		changes.Schedules = append(changes.Schedules, &j.Schedule)
	}
}

func (r *openRun) save(changes *storage.Changes) {
	if !r.changed {
		return
	}
	r.Parts = encodeParts(r.parts)
	switch open := State(r.State).Open(); {
	case open && r.isNew:
		changes.NewOpenRuns = append(changes.NewOpenRuns, r.Run)
	case open:
		changes.OpenRuns = append(changes.OpenRuns, r.Run)
	default:
		changes.EndedRuns = append(changes.EndedRuns, r.Run)
		if !r.isNew {
			changes.ClosedRuns = append(changes.ClosedRuns, r.ID)
		}
	}
}
