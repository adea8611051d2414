package ledger

import (
	"cmp"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/trigger"
)

// NamedJobs reads jobs in the order in which they are named. It fails with ErrNotFound if
// one is missing or deleted.
func NamedJobs(r storage.Reader, names ...string) ([]*storage.Job, error) {
	names = check.Lookups(names)
	stored, rows := RowsByName(r, names), make([]*storage.Job, len(names))
	for i, name := range names {
		rows[i] = stored[name]
		if rows[i] == nil || rows[i].Deleted {
			return nil, check.NoSuchJob(name)
		}
	}
	return rows, nil
}

// RowsByName reads those of the named jobs that have a row, the deleted included.
func RowsByName(r storage.Reader, names []string) map[string]*storage.Job {
	rows := map[string]*storage.Job{}
	for _, row := range r.JobsByName(names) {
		rows[row.Name] = row
	}
	return rows
}

// ReadJob returns a job as it is now. It takes no lock, so the job is only to look at.
func ReadJob(r storage.Reader, name string) (*Job, error) {
	rows, err := NamedJobs(r, name)
	if err != nil {
		return nil, err
	}
	schedules := r.Schedules(storage.JobIDs(rows))
	if len(schedules) == 0 {
		return nil, check.NoSuchJob(name)
	}
	j := &Job{Schedule: *schedules[0], Definition: LoadDefinition(rows[0], NewCalendars(r))}
	j.Cursors = trigger.DecodeCursors(j.CursorText, len(j.Plans))
	return j, nil
}

// StoredRun reads a run, open or ended, or fails with ErrNotFound.
func StoredRun(r storage.Reader, id int64) (*storage.Run, error) {
	rows := r.Runs([]int64{id})
	if len(rows) == 0 {
		return nil, check.NoSuchRun(id)
	}
	return rows[0], nil
}

// RunOf returns the ID of an attempt's run. If it finds no later attempt with that ID, it
// returns attemptID, since a run and its first attempt have the same ID.
func RunOf(r storage.Reader, attemptID int64) int64 {
	if runID, hasRow := r.RunsOfAttempts([]int64{attemptID})[attemptID]; hasRow {
		return runID
	}
	if attemptID == 0 || len(r.Runs([]int64{attemptID})) > 0 {
		return attemptID
	}
	// A later attempt on a node gets its row only when it ends.
	if open := r.OpenRuns(storage.OpenFilter{LaterID: attemptID, Limit: 1}); len(open) > 0 {
		return open[0].ID
	}
	return cmp.Or(r.RunsOfAttempts([]int64{attemptID})[attemptID], attemptID) // it may have ended just now
}
