package ledger

import (
	"time"

	"github.com/punctual/punctual/jobs/internal/notice"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// save writes all that the transaction has changed.
func (l *Ledger) save() {
	l.fileAllRequests()
	var changes storage.Changes
	for _, j := range l.Entries {
		j.save(&changes, l.Now)
		l.keepAlive()
	}
	l.addRuns(&changes)
	changes.Rollups = rollUp(l.unsummed, l.Now) // only now, as every node wants the same rows
	l.Tx.Save(&changes)
}

func (l *Ledger) fileAllRequests() {
	for _, j := range l.Entries {
		l.fileRequests(j)
	}
}

// saveRuns writes the runs early, so that later queries of the transaction see them.
func (l *Ledger) saveRuns() {
	var changes storage.Changes
	l.addRuns(&changes)
	l.Tx.Save(&changes)
	l.touched, l.begun, l.attempts = nil, nil, nil
	clear(l.runs)
}

func (l *Ledger) addRuns(changes *storage.Changes) {
	changes.BegunAttempts, changes.Attempts = l.begun, l.attempts
	for _, r := range l.touched {
		r.save(changes)
	}
	changes.EndedRuns = withoutSystemRuns(changes.EndedRuns)
	l.unsummed = append(l.unsummed, changes.EndedRuns...)
	notice.Store(l.Tx, l.Now, l.alerts)
	l.alerts = nil
}

func (j *entry) save(changes *storage.Changes, now time.Time) {
	if j.row.Deleted && j.Running+j.Serving == 0 {
		changes.DeletedJobs = append(changes.DeletedJobs, j.JobID)
		return
	}
	j.planWake(now)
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

func (r *Run) save(changes *storage.Changes) {
	if !r.changed {
		return
	}
	r.Parts = encodeShards(r.shards)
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
