package jobs

import (
	"context"

	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/ledger"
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
}

// Change is what [Scheduler.Apply] did to one job.
type Change struct {
	Job     string `json:"job"`
	Action  Action `json:"action"`
	Version int64  `json:"version"`
}

// Action is a kind of [Change].
type Action string

// The kinds of change.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Unchanged Action = "unchanged"
)

// Apply is Put with options, and says what became of each job.
func (s *Scheduler) Apply(ctx context.Context, options PutOptions, jobs ...Job) ([]Change, error) {
	p := &ledger.Put{DryRun: options.DryRun, CreateOnly: options.CreateOnly}
	for _, job := range jobs {
		if d, fault := define(job); fault != nil {
			p.Fail(job.Name, fault)
		} else {
			p.Add(d)
		}
	}
	changes, err := s.book.Put(ctx, p)
	if err != nil {
		return nil, err
	}
	return each.Map(changes, func(c ledger.Change) Change { return Change{c.Job, Action(c.Action), c.Version} }), nil
}
