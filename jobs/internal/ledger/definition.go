package ledger

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/punctual/punctual/internal/human"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/trigger"
)

// A Definition is a stored job, parsed. Definitions are shared, so whoever
// wants to change one copies it first (see entry.edit).
type Definition struct {
	row    storage.Job
	Spec   Spec
	plans  []trigger.Plan
	broken error // why this node cannot work out the times; plans is then empty
}

// A definitionKey names one revision of one job.
type definitionKey struct{ jobID, revision int64 }

// RemoteQueue holds the jobs that have an App. No handler has this name.
const RemoteQueue = " remote"

// NewDefinition checks the triggers of a job that is about to be stored.
func NewDefinition(spec Spec, row storage.Job) (*Definition, *check.FieldError) {
	d := &Definition{Spec: spec, row: row}
	if fault := d.parseTriggers(); fault != nil {
		return nil, fault
	}
	refs := each.Map(spec.Children, childRef)
	for _, t := range spec.Triggers {
		if t.Calendar != "" {
			refs = append(refs, CalendarRef(t.Calendar))
		}
	}
	d.row.Refs = strings.Join(refs, "")
	return d, nil
}

// No name holds a line break, so a reference cannot be part of another.
func childRef(name string) string { return storage.ChildRef + name + "\n" }

// CalendarRef is how storage.Job.Refs names a calendar.
func CalendarRef(name string) string { return "\ncalendar " + name + "\n" }

func (b *Book) loadDefinition(row *storage.Job, calendars *calendars) *Definition {
	d := &Definition{row: *row}
	d.Spec, d.broken = b.Decode(row)
	if d.broken == nil {
		if fault := cmp.Or(d.parseTriggers(), d.attach(calendars)); fault != nil {
			d.plans, d.broken = nil, fault
		}
	}
	return d
}

func (d *Definition) parseTriggers() *check.FieldError {
	for i, t := range d.Spec.Triggers[:min(len(d.Spec.Triggers), check.MaxTriggers)] {
		p, fault := trigger.NewPlan(t)
		if fault != nil {
			return check.InTrigger(i, fault)
		}
		d.plans = append(d.plans, p)
	}
	return nil
}

func (d *Definition) attach(calendars *calendars) *check.FieldError {
	for i := range d.plans {
		if fault := calendars.Attach(&d.plans[i]); fault != nil {
			return check.InTrigger(i, fault)
		}
	}
	return nil
}

func (d *Definition) queue() string {
	if d.Spec.App != "" {
		return RemoteQueue
	}
	return d.Spec.Handler
}

func (d *Definition) paused() bool { return d.row.Paused || d.row.GroupPaused }

// Zone is that of the first trigger to name one.
func (d *Definition) Zone() *time.Location {
	for i := range d.plans {
		if d.plans[i].Location != time.UTC {
			return d.plans[i].Location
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

// ShortID wraps round, so that a store never runs out of them.
func ShortID(jobID int64) int32 { return int32((jobID-1)%math.MaxInt32 + 1) }

// JobIDs keeps the order of the rows.
func JobIDs(rows []*storage.Job) []int64 {
	return each.Map(rows, func(row *storage.Job) int64 { return row.ID })
}
