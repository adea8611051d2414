package jobs

import "context"

// Rerun queues an ended run again, with its planned time, and returns the new run. That
// has the job's present parameters, unless the old one had its own. A rerun of a request
// is a request. A child stays in its flow, so its success lets a join run that was
// skipped for it; a root starts a new flow.
//
// For a run that waits for a retry, it starts the next attempt now, and returns the same run.
//
// It fails with [ErrConflict] for any other open run, for one that has been rerun before,
// and for a skipped join whose parents have not all succeeded.
func (s *Scheduler) Rerun(ctx context.Context, runID int64) (Run, error) {
	return s.book().Rerun(ctx, runID)
}

// RerunAll is [Scheduler.Rerun] for every ended run that matches and has not been rerun,
// whatever the query's After and Limit. It returns how many it has rerun, also after an
// error, and a second call goes on with the rest.
//
// It passes over the runs that Rerun would refuse, and those whose job has moved out of
// the query's Apps. If a job's queue was full, it ends with [ErrQueueFull].
func (s *Scheduler) RerunAll(ctx context.Context, query RunQuery) (int, error) {
	filter, fault := query.filterForChange()
	if fault != nil {
		return 0, fault
	}
	return s.book().RerunAll(ctx, filter)
}
