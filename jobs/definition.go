package jobs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/internal/missed"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// A definition is a stored job, parsed. Definitions are shared, so whoever
// wants to change one copies it first (see entry.edit).
type definition struct {
	row    storage.Job
	job    Job
	plans  []plan
	broken error // why this node cannot work out the times; plans is then empty
}

// A definitionKey names one revision of one job.
type definitionKey struct{ jobID, revision int64 }

// remoteQueue holds the jobs that have an App. No handler has this name.
const remoteQueue = " remote"

// newDefinition checks a job that is about to be stored.
func newDefinition(job Job) (*definition, *FieldError) {
	d := &definition{job: job.tidy()}
	if fault := cmp.Or(d.job.check(), d.parseTriggers()); fault != nil {
		return nil, fault
	}
	spec := d.job
	spec.Name, spec.Paused, spec.Version = "", false, 0
	text, _ := json.Marshal(spec) // cannot fail: check has passed the times
	d.row = storage.Job{
		Name: d.job.Name, Group: spec.Group, App: spec.App, Paused: job.Paused, Spec: string(text),
		Search: strings.ToLower(strings.Join([]string{d.job.Name, spec.Group, spec.Handler, spec.App, spec.Description}, "\n")),
	}
	refs := mapped(spec.Children, childRef)
	for _, trigger := range spec.Triggers {
		if trigger.Calendar != "" {
			refs = append(refs, calendarRef(trigger.Calendar))
		}
	}
	d.row.Refs = strings.Join(refs, "")
	return d, nil
}

// No name holds a line break, so a reference cannot be part of another.
func childRef(name string) string    { return "\nchild " + name + "\n" }
func calendarRef(name string) string { return "\ncalendar " + name + "\n" }

func decodeJob(row *storage.Job) (job Job, err error) {
	if err = json.Unmarshal([]byte(row.Spec), &job); err != nil {
		err = fmt.Errorf("stored job %q: %w", row.Name, err)
	}
	job.Name, job.Paused, job.Version = row.Name, row.Paused, row.Version
	return job, err
}

func loadDefinition(row *storage.Job, calendars *almanac) *definition {
	d := &definition{row: *row}
	if d.job, d.broken = decodeJob(row); d.broken == nil {
		if fault := cmp.Or(d.parseTriggers(), d.attach(calendars)); fault != nil {
			d.plans, d.broken = nil, fault
		}
	}
	return d
}

func (d *definition) parseTriggers() *FieldError {
	for i, trigger := range d.job.Triggers[:min(len(d.job.Triggers), MaxTriggers)] {
		p, fault := newPlan(trigger)
		if fault != nil {
			return inTrigger(i, fault)
		}
		d.plans = append(d.plans, p)
	}
	return nil
}

func (d *definition) attach(calendars *almanac) *FieldError {
	for i := range d.plans {
		if fault := calendars.attach(&d.plans[i]); fault != nil {
			return inTrigger(i, fault)
		}
	}
	return nil
}

func (d *definition) queue() string {
	if d.job.App != "" {
		return remoteQueue
	}
	return d.job.Handler
}

func (d *definition) paused() bool { return d.row.Paused || d.row.GroupPaused }

func (d *definition) overlap() OverlapPolicy { return cmp.Or(d.job.Overlap, WaitOverlap) }

func (d *definition) missedPolicy() missed.Policy {
	switch d.job.Missed {
	case RunAllMissed:
		return missed.Policy{Mode: missed.RunAll}
	case SkipMissed:
		return missed.Policy{Mode: missed.Skip, Threshold: cmp.Or(time.Duration(d.job.MissedThreshold), DefaultMissedThreshold)}
	}
	return missed.Policy{}
}

func (d *definition) retry() errorhandling.Retry {
	return errorhandling.Retry{Attempts: d.job.Attempts, FirstBackoff: cmp.Or(time.Duration(d.job.Backoff), DefaultBackoff)}
}

// zone is that of the first trigger to name one.
func (d *definition) zone() *time.Location {
	for i := range d.plans {
		if d.plans[i].zone != time.UTC {
			return d.plans[i].zone
		}
	}
	return time.UTC
}

// shortID wraps round, so that a store never runs out of them.
func shortID(jobID int64) int32 { return int32((jobID-1)%math.MaxInt32 + 1) }

func jobIDs(rows []*storage.Job) []int64 {
	return mapped(rows, func(row *storage.Job) int64 { return row.ID })
}
