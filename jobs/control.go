package jobs

import (
	"context"

	"github.com/punctual/punctual/jobs/internal/catalog"
	"github.com/punctual/punctual/jobs/internal/check"
)

// Delete removes jobs: all of them or none. Their requests are dropped, waiting
// runs are canceled, running ones finish, and their history stays. It fails with
// [ErrConflict] for a child of a job that remains.
//
// Over 10,000 requests or queued runs go in batches before their job does. If such
// a call is cut short, the job remains with some of them gone: repeat the call.
func (s *Scheduler) Delete(ctx context.Context, names ...string) error {
	return catalog.Delete(ctx, s.book(), names)
}

// Pause stops the jobs' triggers, holds their requests, and skips their runs as
// children. Runs that are open go on, and [Scheduler.RunNow] still works.
func (s *Scheduler) Pause(ctx context.Context, names ...string) error {
	return catalog.SetPaused(ctx, s.book(), names, true)
}

// Resume undoes Pause. Repeating triggers go on from now, and their times during
// the pause are recorded as skipped; a one-off time that has passed counts as
// missed. A job stays held while its group is paused.
func (s *Scheduler) Resume(ctx context.Context, names ...string) error {
	return catalog.SetPaused(ctx, s.book(), names, false)
}

// PauseGroup pauses every job that is or comes to be in the group.
func (s *Scheduler) PauseGroup(ctx context.Context, group string) error {
	return catalog.SetGroupPaused(ctx, s.book(), group, true)
}

// ResumeGroup undoes PauseGroup. Jobs that were paused by name stay paused.
func (s *Scheduler) ResumeGroup(ctx context.Context, group string) error {
	return catalog.SetGroupPaused(ctx, s.book(), group, false)
}

// RunNow queues a run, even of a paused job, for any node that has its handler.
// The overlap policy applies. The job's own times are not affected.
func (s *Scheduler) RunNow(ctx context.Context, name string) (Run, error) {
	return s.book().RunNow(ctx, name, nil)
}

// RunNowWith is RunNow with other parameters.
func (s *Scheduler) RunNowWith(ctx context.Context, name, params string) (Run, error) {
	if fault := check.Text("params", params, MaxParams); fault != nil {
		return Run{}, fault
	}
	return s.book().RunNow(ctx, name, &params)
}

// Cancel ends a waiting run at once. For a running one it cancels the handler's
// context, on whichever node has it; the run is canceled when the handler has
// returned an error, or on a remote worker, whatever it returns. No retry follows.
// It fails with [ErrEnded] if it is too late.
func (s *Scheduler) Cancel(ctx context.Context, runID int64) error {
	return s.book().Cancel(ctx, runID)
}

// CancelAll is [Scheduler.Cancel] for every open run that matches, whatever the query's
// After and Limit. It returns how many it has canceled, also after an error. Requests
// that have yet to start have no run: withdraw those, or pause the job.
func (s *Scheduler) CancelAll(ctx context.Context, query RunQuery) (int, error) {
	filter, fault := query.filterForChange()
	if fault != nil {
		return 0, fault
	}
	return s.book().CancelAll(ctx, filter)
}
