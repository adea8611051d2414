package ledger

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/rate"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/trigger"
	"github.com/punctual/punctual/jobs/internal/when"
	"github.com/punctual/punctual/jobs/model"
)

// A Job is a job that the transaction has locked.
type Job struct {
	storage.Schedule
	*Definition
	Cursors []trigger.Cursor // one for each of Plans

	Arriving  int  // how many requests for this job are in Pending.Arrivals
	WasServed bool // one of its requests has started in this transaction

	stored   storage.Schedule // as it was read
	window   *rate.Window     // nil until it is needed
	lanes    lanes
	isNew    bool
	isEdited bool
}

// NewJob returns a job that is not stored yet, and has no definition.
func NewJob(now time.Time) *Job {
	return &Job{Definition: &Definition{Row: storage.Job{Created: now}}, isNew: true}
}

// Edit must come before any change to the job's definition. It replaces the definition,
// which other transactions may share, with a copy that is stored at the commit.
func (j *Job) Edit() {
	if !j.isEdited {
		j.Redefine(j.Definition)
	}
}

// Redefine gives the job a copy of d, and has that stored.
func (j *Job) Redefine(d *Definition) {
	j.Definition = new(*d)
	j.Plans = slices.Clone(j.Plans)
	j.Revision = rand.Int64() // nodes cache by revision, and a counter would repeat after a restore
	j.window = nil
	j.isEdited = true
}

// Window returns the job's latest starts, which its rate is checked against.
func (j *Job) Window(now time.Time) *rate.Window {
	if j.window == nil {
		j.window = rate.Open(j.Spec.Rate, j.Starts, now)
	}
	return j.window
}

// HadRequests is false only for a job that has never had a request.
func (j *Job) HadRequests() bool { return j.LastSeq > 0 }

// FreeSlots is how many more requests the job's concurrency lets start. An ordinary
// run holds a slot from its first attempt to its last, and counts as Running. A
// request holds one only during an attempt, and counts as Serving.
func (j *Job) FreeSlots() int {
	if j.Spec.Concurrency == 0 {
		return max(check.DefaultConcurrency-j.Serving, 0)
	}
	return max(j.Spec.Concurrency-j.Serving-j.Running, 0)
}

// IsFull reports whether the job's concurrency keeps an ordinary run from starting.
func (j *Job) IsFull() bool { return j.Spec.Concurrency > 0 && j.FreeSlots() == 0 }

// HoldsBackRuns reports whether new ordinary runs must wait for others to end.
func (j *Job) HoldsBackRuns() bool {
	if j.Running == 0 || j.Overlap() == model.AllowOverlap {
		return j.IsFull()
	}
	return j.Overlap() == model.WaitOverlap || j.Replacing
}

// IsCatchingUp reports whether the planned time next was already due when the job's running
// run began, in a job that runs all missed times. The time then waits for that run to end.
// If the overlap policy applied, each time of a catch-up would be skipped for the one before
// it, or would cancel it.
func (j *Job) IsCatchingUp(next time.Time) bool {
	return j.Running > 0 &&
		j.Spec.Missed == model.RunAllMissed &&
		j.Overlap() != model.AllowOverlap &&
		when.HasCome(next, j.BusySince)
}

// NextTime is the job's next planned time, with the priority of that trigger.
func (j *Job) NextTime() (next time.Time, priority int) {
	if j.IsPaused() || j.Row.Deleted {
		return next, 0
	}
	for i, c := range j.Cursors {
		if !c.Next.IsZero() && (next.IsZero() || c.Next.Before(next) || c.Next.Equal(next) && j.Plans[i].Priority > priority) {
			next, priority = c.Next, j.Plans[i].Priority
		}
	}
	return next, priority
}

// Overdue joins the job's triggers with the given indexes into one rule, for the missed-run
// policy to decide on.
func (l *Ledger) Overdue(j *Job, triggers []int) *trigger.Overdue {
	overdue := &trigger.Overdue{Steps: &l.TimesLeft}
	for _, i := range triggers {
		overdue.Add(&j.Plans[i], &j.Cursors[i])
	}
	return overdue
}

// addTo adds the rows of the job that must be written.
func (j *Job) addTo(changes *storage.Changes) {
	switch {
	case j.Row.Deleted && j.Running+j.Serving == 0:
		changes.DeletedJobs = append(changes.DeletedJobs, j.JobID)
		return
	case j.isNew:
		changes.NewJobs = append(changes.NewJobs, &j.Row)
		changes.NewSchedules = append(changes.NewSchedules, &j.Schedule)
		return
	case j.isEdited:
		changes.Jobs = append(changes.Jobs, &j.Row)
	}
	if j.Schedule != j.stored {
		changes.Schedules = append(changes.Schedules, &j.Schedule)
	}
}
