package ledger

import (
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/lines"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/trigger"
)

// A JobSet is the jobs that a transaction has locked.
type JobSet struct {
	All       []*Job // in the order of locking
	Calendars *Calendars

	ledger *Ledger
	byID   map[int64]*Job
	byName map[string]*Job
	// seesEdits says that the transaction has already written definitions or calendars. What
	// this set reads may then be rolled back, so it must not go into the shared cache.
	seesEdits bool
}

func newJobSet(l *Ledger) *JobSet {
	return &JobSet{Calendars: NewCalendars(l.Tx), ledger: l, byID: map[int64]*Job{}, byName: map[string]*Job{}}
}

// Get is nil unless the job is locked.
func (s *JobSet) Get(id int64) *Job { return s.byID[id] }

// Named is nil unless the job is locked and not deleted.
func (s *JobSet) Named(name string) *Job {
	if j := s.byName[name]; j != nil && !j.Row.Deleted {
		return j
	}
	return nil
}

// Lock locks the jobs that have one of the IDs or names, and returns them.
func (s *JobSet) Lock(ids []int64, names ...string) []*Job {
	return s.Adopt(s.ledger.Tx.LockSchedules(ids, names...))
}

// Adopt adds to the set the jobs whose schedules the caller has locked, and returns them. A
// job that the set has already keeps its changes.
func (s *JobSet) Adopt(schedules []*storage.Schedule) []*Job {
	known := len(s.All)
	jobs := each.Map(schedules, func(schedule *storage.Schedule) *Job {
		if s.byID[schedule.JobID] == nil {
			j := &Job{Schedule: *schedule, stored: *schedule}
			s.byID[j.JobID] = j
			s.All = append(s.All, j)
		}
		return s.byID[schedule.JobID]
	})
	s.define(s.All[known:])
	return jobs
}

// maxCachedSpec keeps jobs with large parameters out of the cache, which counts
// entries and not bytes.
const maxCachedSpec = 2048

// define gives jobs their definitions, from the cache or else from the store.
func (s *JobSet) define(jobs []*Job) {
	cache := s.ledger.definitions
	var uncached []int64
	for _, j := range jobs {
		if j.Definition, _ = cache.Get(definitionKey{j.JobID, j.Revision}); j.Definition == nil {
			uncached = append(uncached, j.JobID)
		}
	}
	for _, row := range s.ledger.Tx.Jobs(uncached) {
		j := s.byID[row.ID]
		j.Definition = LoadDefinition(row, s.Calendars)
		if j.Broken == nil && len(row.Spec) <= maxCachedSpec && !s.seesEdits {
			cache.Add(definitionKey{j.JobID, j.Revision}, j.Definition)
		}
		s.ledger.KeepAlive()
	}
	for _, j := range jobs {
		if j.Definition == nil { // only after an error
			j.Definition = &Definition{Broken: check.NoSuchJob("")}
		}
		j.Cursors = trigger.DecodeCursors(j.CursorText, len(j.Plans))
		s.byName[j.Row.Name] = j
	}
}

// Insert gives IDs to jobs from [NewJob], and has them stored.
func (s *JobSet) Insert(jobs []*Job) {
	for i, id := range s.ledger.Tx.NewJobIDs(len(jobs)) {
		jobs[i].JobID, jobs[i].Row.ID = id, id
	}
	s.All = append(s.All, jobs...)
}

// QueueOf returns the lines in which a locked job's requests wait.
func (l *Ledger) QueueOf(j *Job) *lines.Queue { return l.Lines.Queue(&j.Schedule, &j.Spec) }
