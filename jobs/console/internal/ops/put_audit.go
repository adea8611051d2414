package ops

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/book"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// beforePut is what the audit trail needs of the jobs as they were.
type beforePut struct {
	only    *jobs.Job        // if one job is put, since the trail then names the fields that changed
	pausing map[string]int64 // the jobs that are to become paused, each with its version; 0 if it is new
}

func (a Actor) lookBeforePut(ctx context.Context, count int, at func(int) jobs.Job) (beforePut, error) {
	before := beforePut{pausing: map[string]int64{}}
	for i := range count {
		if job := at(i); job.Paused {
			before.pausing[check.Lookup(job.Name)] = 0
		}
	}
	if count == 1 {
		stored, _ := a.scheduler.Get(ctx, at(0).Name) // it may be new
		before.only = &stored.Job
	}
	for names := range slices.Chunk(slices.Collect(maps.Keys(before.pausing)), jobs.MaxPage) {
		rows, err := book.Read(ctx, a.book(), func(r storage.Reader) ([]*storage.Job, error) {
			return r.JobsByName(names), nil
		})
		if err != nil {
			return before, err
		}
		for _, row := range rows {
			before.pausing[row.Name] = row.Version
			if row.Paused && !row.Deleted {
				delete(before.pausing, row.Name)
			}
		}
	}
	return before, nil
}

func (a Actor) recordChanges(ctx context.Context, changes []jobs.Change, before beforePut) {
	done := map[jobs.Action][]string{}
	var paused, fields []string
	for _, change := range changes {
		oldVersion, isPaused := before.pausing[change.Job]
		if isPaused && change.Action != jobs.Unchanged {
			paused = append(paused, change.Job)
		}
		switch {
		case change.Action == jobs.Unchanged:
		case change.Calendar != "":
			a.record(ctx, "saved calendar", change.Calendar, "")
		case change.Action == jobs.Updated && change.Version == oldVersion: // only paused
		case change.Action == jobs.Updated && before.only != nil:
			now, _ := a.scheduler.Get(ctx, change.Job)
			fields = changedFields(*before.only, now.Job)
			fallthrough
		default:
			done[change.Action] = append(done[change.Action], change.Job)
		}
	}
	for _, action := range slices.Sorted(maps.Keys(done)) {
		a.recordJobs(ctx, string(action)+" job", done[action], strings.Join(fields, ", "))
	}
	a.recordJobs(ctx, pausedJob, paused, "")
}
