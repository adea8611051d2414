package ledger

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/notice"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/trigger"
)

// A Ledger is one transaction's view of some jobs and their open runs. Every
// change of state is made here, in memory, and then written in one go: that is
// what lets a transaction serve hundreds of runs.
type Ledger struct {
	book      *Book
	Tx        storage.Tx
	Now       time.Time
	isPart    bool // see newPart
	ahead     bool // whether Now is yet to come
	calendars calendars
	lastQuery time.Time // in real time
	steps     int       // what is left of maxSteps

	jobs     map[int64]*entry
	named    map[string]*entry // those that were locked by name
	inbox    map[string]bool   // see inInbox
	crowded  []int64           // deleted jobs that still have requests
	runs     map[int64]*Run
	Entries  []*entry       // in the order of locking
	unsummed []*storage.Run // the ended runs that are yet to be rolled up
	touched  []*Run         // in the order of loading or making
	attempts []*storage.Attempt
	begun    []*storage.Attempt // those that have drawn an ID
	ended    []*Run             // whose flows have yet to go on
	unlinked []string           // see unlink
	unjoined []string           // the jobs that were joins until now
	alerts   []notice.Notice
	family   family
	ids      []int64 // drawn, and not yet used
	idBlock  int

	runsOfAttempts map[int64]int64 // of those that the steps name

	// What is to happen after the commit.
	Started  []*Run
	canceled []int64
	notices  []func()
	wakes    map[string]time.Time // by queue
}

// An entry is a locked job.
type entry struct {
	storage.Schedule
	*Definition
	requestWork
	cursors       []trigger.Cursor
	stored        storage.Schedule
	lanes         lanes
	isNew, edited bool
}

// A Run is a run that was open when the ledger met it, or that it made.
type Run struct {
	*storage.Run
	Entry   *entry
	shards  []shard
	isNew   bool
	changed bool
}

func (b *Book) newLedger(tx storage.Tx) *Ledger {
	return &Ledger{
		book: b, Tx: tx, steps: maxSteps, calendars: calendars{reader: tx}, family: family{reader: tx, decode: b.Decode},
		jobs: map[int64]*entry{}, runs: map[int64]*Run{}, wakes: map[string]time.Time{},
	}
}

// Update runs change in a transaction and, once that is committed, tells
// whoever should know. change may be called more than once.
func (b *Book) Update(ctx context.Context, change func(*Ledger) error) (*Ledger, error) {
	var l *Ledger
	err := b.Store.Write(ctx, func(tx storage.Tx) error {
		l = b.newLedger(tx)
		if err := change(l); err != nil {
			return err
		}
		l.fileAllRequests() // which can cancel a run that has children
		l.advanceFlowsNow()
		l.save()
		l.reviewJoins()
		return l.awaitNow()
	})
	if err != nil {
		return nil, err
	}
	b.Announce(l.news())
	return l, nil
}

// editCatalog is Update for changes to jobs, calendars and groups.
func (b *Book) editCatalog(ctx context.Context, change func(*Ledger) error) error {
	for {
		var crowded []int64
		_, err := b.Update(ctx, func(l *Ledger) error {
			l.Tx.LockCatalog()
			l.readClock()
			err := change(l)
			if err == nil && len(l.crowded) > 0 {
				crowded, err = l.crowded, errCrowded
			}
			return err
		})
		if errors.Is(err, errDryRun) {
			return nil
		}
		if !errors.Is(err, errCrowded) {
			return err
		}
		for _, jobID := range crowded {
			if err := b.dropAllRequests(ctx, jobID); err != nil {
				return err
			}
		}
	}
}

var (
	errDryRun  = errors.New("dry run")
	errCrowded = errors.New("the change is sound, but first some jobs' requests must go")
)

func (l *Ledger) readClock() { l.Now, l.lastQuery = l.book.NowIn(l.Tx), time.Now() }

// keepAlive goes between steps of long work, so that the database does not take
// this node for frozen.
func (l *Ledger) keepAlive() {
	if time.Since(l.lastQuery) > time.Second/2 {
		l.Tx.Now()
		l.lastQuery = time.Now()
	}
}

func (l *Ledger) lock(jobIDs []int64) []*entry { return l.admit(l.Tx.LockSchedules(jobIDs)) }

// maxCachedSpec keeps jobs with large parameters out of the cache, which counts
// entries and not bytes.
const maxCachedSpec = 2048

// admit adds locked schedules to the ledger, with their definitions.
func (l *Ledger) admit(schedules []*storage.Schedule) []*entry {
	entries := make([]*entry, len(schedules))
	var unknown []int64
	for i, schedule := range schedules {
		j := &entry{Schedule: *schedule, stored: *schedule}
		if j.Definition, _ = l.book.definitions.Get(definitionKey{j.JobID, j.Revision}); j.Definition == nil {
			unknown = append(unknown, j.JobID)
		}
		entries[i], l.jobs[j.JobID] = j, j
	}
	for _, row := range l.Tx.Jobs(unknown) {
		j := l.jobs[row.ID]
		j.Definition = l.book.loadDefinition(row, &l.calendars)
		if j.broken == nil && len(row.Spec) <= maxCachedSpec && !l.isPart {
			l.book.definitions.Add(definitionKey{j.JobID, j.Revision}, j.Definition)
		}
		l.keepAlive()
	}
	for _, j := range entries {
		if j.Definition == nil { // only after an error
			j.Definition = &Definition{broken: check.NoSuchJob("")}
		}
		j.cursors = trigger.DecodeCursors(j.Cursors, len(j.plans))
	}
	l.Entries = append(l.Entries, entries...)
	return entries
}

// edit makes the entry's definition its own to change.
func (j *entry) edit() {
	if !j.edited {
		j.Definition = new(*j.Definition)
		j.plans = slices.Clone(j.plans)
		j.edited = true
		j.Revision = rand.Int64() // a count could come again after a restore
	}
}

// load returns the matching open runs of locked jobs, as the ledger now has them.
func (l *Ledger) load(filter storage.OpenFilter) (runs []*Run) {
	for _, row := range l.Tx.OpenRuns(filter) {
		r := l.runs[row.ID]
		if r == nil {
			if l.jobs[row.JobID] == nil {
				continue
			}
			r = &Run{Run: row, Entry: l.jobs[row.JobID], shards: decodeShards(row)}
			l.runs[row.ID], l.touched = r, append(l.touched, r)
		}
		if filter.State == "" || filter.State == r.State {
			runs = append(runs, r)
		}
	}
	return runs
}

// newRun makes a run that has no state yet.
func (l *Ledger) newRun(j *entry, cause Cause, planned time.Time) *Run {
	r := &Run{Entry: j, isNew: true, Run: &storage.Run{
		ID: l.newID(), JobID: j.JobID, Job: j.Spec.Name, App: j.Spec.App, Handler: j.Spec.Handler, Params: j.Spec.Params,
		Cause: string(cause), Planned: planned, DueAt: planned, Count: 1,
	}}
	l.touched = append(l.touched, r)
	return r
}

func (r *Run) is(state State) bool { return r.State == string(state) }

func (r *Run) set(state State) { r.State, r.changed = string(state), true }
