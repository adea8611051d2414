package ops

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/records"
)

const (
	pauseNamespace      = "console.pauses"
	pausedJobsNamespace = "console.pauses.jobs" // the names of each pause's jobs, one to a line, over several records
	namesPerRecord      = records.MaxValue / (jobs.MaxName + 1)
	undoLife            = 7 * 24 * time.Hour
	shownPauses         = 5
)

// SelectionPause is a pause of a selection, which its user can undo in one step.
// Resuming the same selection would also start the jobs that were paused before.
type SelectionPause struct {
	ID    string    `json:"id"`
	Time  time.Time `json:"time"`
	Count int       `json:"count"`
}

func (a Actor) pauseKey(id string) string { return a.User.Name + "\t" + id }

// RememberPause keeps the names of the jobs that the user has just paused.
func (a Actor) RememberPause(ctx context.Context, names []string) error {
	pause := SelectionPause{Time: a.Now(), Count: len(names)}
	pause.ID = timeKey(pause.Time)
	key, expires := a.pauseKey(pause.ID), pause.Time.Add(undoLife)
	var parts []records.Record
	for part := range slices.Chunk(names, namesPerRecord) {
		parts = append(parts, records.Record{Key: fmt.Sprint(key, " ", len(parts)), Value: []byte(strings.Join(part, "\n")), Expires: expires})
	}
	if err := records.In(a.scheduler, pausedJobsNamespace).Set(ctx, parts...); err != nil {
		return err
	}
	value, _ := json.Marshal(pause) // a number and the present time always encode
	return records.In(a.scheduler, pauseNamespace).Set(ctx, records.Record{Key: key, Value: value, Expires: expires})
}

// Pauses lists the user's latest pauses that can be undone, the latest first.
func (a Actor) Pauses(ctx context.Context) ([]SelectionPause, error) {
	stored, err := records.In(a.scheduler, pauseNamespace).List(ctx, records.Query{Prefix: a.pauseKey(""), Reverse: true, Limit: shownPauses})
	pauses := make([]SelectionPause, len(stored))
	for i, record := range stored {
		err = errors.Join(err, json.Unmarshal(record.Value, &pauses[i]))
	}
	return pauses, err
}

// ForgetPause takes a pause off the user's list, and leaves its jobs as they are.
func (a Actor) ForgetPause(ctx context.Context, id string) error {
	if _, err := a.pause(ctx, id); err != nil {
		return err
	}
	return records.In(a.scheduler, pauseNamespace).Delete(ctx, a.pauseKey(id))
}

func (a Actor) pause(ctx context.Context, id string) (pause SelectionPause, err error) {
	record, err := records.In(a.scheduler, pauseNamespace).Get(ctx, a.pauseKey(id))
	if errors.Is(err, jobs.ErrNotFound) {
		return pause, notFound("this pause has been undone or dismissed already")
	}
	if err != nil {
		return pause, err
	}
	return pause, json.Unmarshal(record.Value, &pause)
}

// HeldByPause returns the jobs that one pause still holds. That leaves out a job
// which someone has resumed since, even if it was then paused again.
func (a Actor) HeldByPause(ctx context.Context, id string) (held []jobs.JobInfo, err error) {
	pause, err := a.pause(ctx, id)
	if err != nil {
		return nil, err
	}
	parts, err := records.In(a.scheduler, pausedJobsNamespace).List(ctx, records.Query{Prefix: a.pauseKey(id), Limit: jobs.MaxPage})
	if err != nil {
		return nil, err
	}
	var names []string
	for _, part := range parts {
		names = append(names, strings.Split(string(part.Value), "\n")...)
	}
	existing, err := a.JobsAmong(ctx, names)
	if err != nil {
		return nil, err
	}
	for _, job := range existing {
		since, err := a.audit(ctx, AuditQuery{Job: job.Name, From: pause.Time.Add(1)}, jobChangeNamespace)
		if err != nil {
			return nil, err
		}
		if job.Paused && !job.Created.After(pause.Time) && since.LastPause() == nil {
			held = append(held, job)
		}
	}
	return held, nil
}
