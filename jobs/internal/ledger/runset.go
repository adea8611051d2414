package ledger

import (
	"cmp"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/lines"
	"github.com/punctual/punctual/jobs/internal/notice"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// A RunSet is the runs that a transaction has read while they were open, or has made.
type RunSet struct {
	All []*Run // in the order of reading or making

	ledger       *Ledger
	byID         map[int64]*Run
	runOfAttempt map[int64]int64 // of the attempts that FindAttempts was asked for
	ids          idPool

	// These are yet to be written.
	begun    []*model.Attempt // attempts that have drawn an ID
	attempts []*model.Attempt // attempts that have ended
	logEnds  []*storage.LogEnd
	alerts   []notice.Notice

	history []*storage.Run // the ended runs that have been written, for the statistics
}

func newRunSet(l *Ledger) *RunSet {
	return &RunSet{ledger: l, byID: map[int64]*Run{}, ids: idPool{tx: l.Tx}}
}

// Get is nil unless the set has the run.
func (s *RunSet) Get(id int64) *Run { return s.byID[id] }

// Open is nil unless the set has the run and it has not ended.
func (s *RunSet) Open(id int64) *Run {
	if r := s.byID[id]; r != nil && r.State.Open() {
		return r
	}
	return nil
}

// FindAttempts returns the IDs of the attempts' runs, and keeps them for [RunSet.OfAttempt].
func (s *RunSet) FindAttempts(attemptIDs []int64) (runIDs []int64) {
	s.runOfAttempt = s.ledger.Tx.RunsOfAttempts(attemptIDs)
	return each.Map(attemptIDs, s.runID)
}

// OfAttempt is [RunSet.Open] for the run of an attempt.
func (s *RunSet) OfAttempt(attemptID int64) *Run { return s.Open(s.runID(attemptID)) }

// runID relies on a run's first attempt having the run's ID.
func (s *RunSet) runID(attemptID int64) int64 { return cmp.Or(s.runOfAttempt[attemptID], attemptID) }

// Load reads the matching open runs of locked jobs. The filter goes by the stored rows, but
// a run that the set has already keeps its changes, and is left out if it is no longer in
// the filter's state.
func (s *RunSet) Load(filter storage.OpenFilter) []*Run {
	runs := s.Adopt(s.ledger.Tx.OpenRuns(filter))
	return slices.DeleteFunc(runs, func(r *Run) bool { return filter.State != "" && filter.State != r.State })
}

// Adopt adds rows that have just been read to the set, and returns their runs. A run that
// the set has already keeps its changes. Rows of jobs that are not locked are left out.
func (s *RunSet) Adopt(rows []*storage.Run) (runs []*Run) {
	var tenants []lines.Tenant
	for _, row := range rows {
		j := s.ledger.Jobs.Get(row.JobID)
		if j == nil {
			continue
		}
		if s.byID[row.ID] == nil {
			s.add(&Run{Run: row, LockedJob: j, OpenShards: decodeShards(row)})
		}
		if row.Tenant != "" {
			tenants = append(tenants, lines.Tenant{Queue: s.ledger.QueueOf(j), Name: row.Tenant})
		}
		runs = append(runs, s.byID[row.ID])
	}
	s.ledger.Lines.Read(tenants)
	return runs
}

// New makes a run that has no state yet. The caller must queue, start or end it.
func (s *RunSet) New(j *Job, cause model.Cause, planned time.Time) *Run {
	row := &storage.Run{JobID: j.JobID, AttemptDue: planned, HasJobParams: true}
	row.Run = model.Run{
		ID:      s.ids.next(),
		Job:     j.Spec.Name,
		App:     j.Spec.App,
		Handler: j.Spec.Handler,
		Params:  j.Spec.Params,
		Cause:   cause,
		Planned: planned,
		Due:     planned,
		Count:   1,
	}
	r := &Run{Run: row, LockedJob: j, isNew: true}
	s.add(r)
	return r
}

func (s *RunSet) add(r *Run) {
	s.byID[r.ID] = r
	s.All = append(s.All, r)
}

// Expect draws the IDs for count new runs or attempts in one query.
func (s *RunSet) Expect(count int) { s.ids.reserve(count) }

// NewAttemptID draws the ID of an attempt or a shard other than the run's first, which has
// the run's ID. For a remote run it also stores a row that leads from the ID to the run,
// because a worker's result names only the attempt.
func (s *RunSet) NewAttemptID(r *Run) int64 {
	id := s.ids.next()
	r.LaterIDs++
	if r.App != "" {
		s.begun = append(s.begun, &model.Attempt{ID: id, RunID: r.ID})
	}
	return id
}

// Record has an ended attempt stored.
func (s *RunSet) Record(attempt *model.Attempt) { s.attempts = append(s.attempts, attempt) }

// KeepLogEnd has the end of an attempt's log stored.
func (s *RunSet) KeepLogEnd(attempt *model.Attempt, text string) {
	s.logEnds = append(s.logEnds, &storage.LogEnd{AttemptID: attempt.ID, RunID: attempt.RunID, Text: text})
}

// Flush writes the runs early, so that later queries of the transaction see them.
func (s *RunSet) Flush() {
	var changes storage.Changes
	s.addTo(&changes)
	s.ledger.Tx.Save(&changes)
}

func (s *RunSet) addTo(changes *storage.Changes) {
	for _, r := range s.All {
		r.addTo(changes)
	}
	changes.BegunAttempts, changes.Attempts, changes.LogEnds = s.begun, s.attempts, s.logEnds
	s.history = append(s.history, changes.EndedRuns...)
	notice.Store(s.ledger.Tx, s.ledger.Now, s.alerts)
	s.begun, s.attempts, s.logEnds, s.alerts = nil, nil, nil, nil
}
