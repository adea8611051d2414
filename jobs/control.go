package jobs

import (
	"context"

	"github.com/punctual/punctual/jobs/internal/check"
)

// Delete removes jobs: all of them or none. Their requests are dropped, waiting
// runs are canceled, running ones finish, and their history stays. It fails with
// [ErrConflict] for a child of a job that remains.
func (s *Scheduler) Delete(ctx context.Context, names ...string) error {
	return s.book.Delete(ctx, names...)
}

// Pause stops the jobs' triggers, holds their requests, and skips their runs as
// children. Runs that are open go on, and [Scheduler.RunNow] still works.
func (s *Scheduler) Pause(ctx context.Context, names ...string) error {
	return s.book.SetPaused(ctx, names, true)
}

// Resume undoes Pause. Repeating triggers go on from now, and their times during
// the pause are recorded as skipped; a one-off time that has passed counts as
// missed. A job stays held while its group is paused.
func (s *Scheduler) Resume(ctx context.Context, names ...string) error {
	return s.book.SetPaused(ctx, names, false)
}

// PauseGroup pauses every job that is or comes to be in the group.
func (s *Scheduler) PauseGroup(ctx context.Context, group string) error {
	return s.book.SetGroupPaused(ctx, check.Lookup(group), true)
}

// ResumeGroup undoes PauseGroup. Jobs that were paused by name stay paused.
func (s *Scheduler) ResumeGroup(ctx context.Context, group string) error {
	return s.book.SetGroupPaused(ctx, check.Lookup(group), false)
}

// RunNow queues a run, even of a paused job, for any node that has its handler.
// The overlap policy applies. The job's own times are not affected.
func (s *Scheduler) RunNow(ctx context.Context, name string) (Run, error) {
	return s.runNow(ctx, name, nil)
}

// RunNowWith is RunNow with other parameters.
func (s *Scheduler) RunNowWith(ctx context.Context, name, params string) (Run, error) {
	if fault := check.Text("params", params, MaxParams); fault != nil {
		return Run{}, fault
	}
	return s.runNow(ctx, name, &params)
}

// Cancel ends a waiting run at once. For a running one it cancels the handler's
// context, on whichever node has it; the run is canceled when the handler has
// returned an error, or on a remote worker, whatever it returns. No retry follows.
// It fails with [ErrEnded] if it is too late.
func (s *Scheduler) Cancel(ctx context.Context, runID int64) error {
	return s.book.Cancel(ctx, runID)
}

func (s *Scheduler) runNow(ctx context.Context, name string, params *string) (Run, error) {
	row, err := s.book.RunNow(ctx, name, params)
	if err != nil {
		return Run{}, err
	}
	return publicRun(row), nil
}
