package jobs

import (
	"context"

	"github.com/punctual/punctual/jobs/internal/catalog"
	"github.com/punctual/punctual/jobs/internal/check"
)

// Put creates or replaces jobs: all of them or, after any refusal, none. Faults
// are *[FieldError] values, joined. A trigger that is unchanged keeps its next
// time and its count, and a paused job stays paused, so a program may put its
// jobs at every start.
func (s *Scheduler) Put(ctx context.Context, jobs ...Job) error {
	_, err := s.Apply(ctx, PutOptions{}, jobs...)
	return err
}

// PutOptions vary what [Scheduler.Apply] does.
type PutOptions struct {
	DryRun     bool // check and report, but store nothing
	CreateOnly bool // fail with ErrConflict if a job exists

	// Calendars are stored with the jobs, which may name them.
	Calendars []Calendar
	// Prune deletes the stored jobs in this scope that are not among those put.
	// At least one of those must be in it, so that the wrong list empties nothing.
	Prune Scope
}

// Scope is the jobs of some apps, of a group, or of both at once. The zero
// value is no job.
type Scope struct {
	Apps  []string // "" stands for jobs with no app
	Group string
}

// Apply is Put with options, and says what became of each job, in their order,
// then of those that it pruned, and then of each calendar.
func (s *Scheduler) Apply(ctx context.Context, options PutOptions, jobs ...Job) ([]Change, error) {
	return s.ApplyFunc(ctx, options, len(jobs), func(i int) Job { return jobs[i] })
}

// ApplyFunc is Apply for more jobs than you care to hold in memory. It calls job
// for each index below count, more than once, and must get the same job each time.
func (s *Scheduler) ApplyFunc(ctx context.Context, options PutOptions, count int, job func(i int) Job) ([]Change, error) {
	if fault := check.Filter("prune.group", options.Prune.Group); fault != nil {
		return nil, fault
	}
	p := &catalog.Put{DryRun: options.DryRun, CreateOnly: options.CreateOnly}
	p.PruneWithin(options.Prune.Apps, options.Prune.Group)
	for _, calendar := range options.Calendars {
		p.AddCalendar(calendar)
	}
	p.SetJobs(count, job)
	return p.Commit(ctx, s.book())
}
