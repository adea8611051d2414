package ledger

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/internal/human"
	"github.com/punctual/punctual/internal/missed"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/trigger"
	"github.com/punctual/punctual/jobs/model"
)

// A Definition is a stored job, parsed. Transactions share definitions, so whoever
// wants to change one first calls [Job.Edit].
type Definition struct {
	Row    storage.Job
	Spec   model.Job
	Plans  []trigger.Plan // one for each trigger
	Broken error          // why this node cannot work out the times; Plans is then empty
}

// A definitionKey names one revision of one job.
type definitionKey struct{ jobID, revision int64 }

// RemoteQueue holds the jobs that have an App. No handler has this name.
const RemoteQueue = " remote"

// Decode reads the job in a row.
func Decode(row *storage.Job) (job model.Job, err error) {
	if err = json.Unmarshal([]byte(row.Spec), &job); err != nil {
		err = fmt.Errorf("stored job %q: %w", row.Name, err)
	}
	job.Name, job.Paused, job.Version = row.Name, row.Paused, row.Version
	return job, err
}

// LoadDefinition parses a stored job.
func LoadDefinition(row *storage.Job, calendars *Calendars) *Definition {
	d := &Definition{Row: *row}
	if d.Spec, d.Broken = Decode(row); d.Broken == nil {
		if fault := cmp.Or(d.ParseTriggers(), d.Attach(calendars)); fault != nil {
			d.Plans, d.Broken = nil, fault
		}
	}
	return d
}

// ParseTriggers fills in Plans.
func (d *Definition) ParseTriggers() *check.FieldError {
	for i, t := range d.Spec.Triggers {
		p, fault := trigger.NewPlan(t)
		if fault != nil {
			return check.InTrigger(i, fault)
		}
		d.Plans = append(d.Plans, p)
	}
	return nil
}

// Attach gives each plan the calendar that it names.
func (d *Definition) Attach(calendars *Calendars) *check.FieldError {
	for i := range d.Plans {
		if fault := calendars.Attach(&d.Plans[i]); fault != nil {
			return check.InTrigger(i, fault)
		}
	}
	return nil
}

// QueueName is the job's handler, or RemoteQueue if it has an App. A node claims only the
// jobs of the queues that it has registered.
func (d *Definition) QueueName() string {
	if d.Spec.App != "" {
		return RemoteQueue
	}
	return d.Spec.Handler
}

// IsPaused reports whether the job is paused, by itself or with its group.
func (d *Definition) IsPaused() bool { return d.Row.Paused || d.Row.GroupPaused }

// HasRate reports whether the job has a rate, for itself or for its tenants.
func (d *Definition) HasRate() bool { return d.Spec.Rate.Starts+d.Spec.TenantRate.Starts > 0 }

// Overlap is the job's overlap policy, with the default filled in.
func (d *Definition) Overlap() model.OverlapPolicy { return cmp.Or(d.Spec.Overlap, model.WaitOverlap) }

// Retry is how the job's failed runs are tried again.
func (d *Definition) Retry() errorhandling.Retry {
	first, longest := cmp.Or(time.Duration(d.Spec.Backoff), check.DefaultBackoff), time.Duration(d.Spec.MaxBackoff)
	if longest > 0 {
		first = min(first, longest)
	}
	return errorhandling.Retry{Attempts: d.Spec.Attempts, FirstBackoff: first, MaxBackoff: longest}
}

// MissedPolicy is what becomes of the job's planned times that have passed.
func (d *Definition) MissedPolicy() missed.Policy {
	threshold := time.Duration(d.Spec.MissedThreshold)
	switch {
	case d.Spec.Missed == model.SkipMissed:
		return missed.Policy{Mode: missed.Skip, Threshold: cmp.Or(threshold, check.DefaultMissedThreshold)}
	case d.Spec.Missed == model.RunAllMissed && threshold != 0:
		return missed.Policy{Mode: missed.RunWithin, Threshold: threshold}
	case d.Spec.Missed == model.RunAllMissed:
		return missed.Policy{Mode: missed.RunAll}
	}
	return missed.Policy{}
}

// Zone is the zone of the job's first trigger that is not in UTC, or else UTC.
func (d *Definition) Zone() *time.Location {
	for i := range d.Plans {
		if d.Plans[i].Location != time.UTC {
			return d.Plans[i].Location
		}
	}
	return time.UTC
}

// ZoneOf is the zone in which a handler gets a run's planned time. A child has its
// root's, or the two could disagree on the date.
func (d *Definition) ZoneOf(run *storage.Run) *time.Location {
	if run.RootZone != "" {
		if zone, err := human.Zone(run.RootZone); err == nil {
			return zone
		}
	}
	return d.Zone()
}
