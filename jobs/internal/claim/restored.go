package claim

import (
	"time"

	"github.com/punctual/punctual/internal/missed"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// A restored database does not know what has run since the copy was made. So a job that
// runs at most once starts nothing that the original database may have started. Such
// work is recorded as missed, and somebody who knows better can rerun it.

// missRestoredTimes records as missed the planned times of an at-most-once job that the
// original database may have run. first is the job's earliest due time. It reports whether
// there were any.
func (c *Claim) missRestoredTimes(j *ledger.Job, first time.Time) bool {
	if !j.Spec.AtMostOnce || !c.LastRestore().MayHaveRun(j.Row.Created, first) {
		return false
	}
	until := c.LastRestore().Resumed.Add(-1)
	overdue := c.Overdue(j, dueTriggers(j, until))
	last := missed.Policy{}.Decide(overdue, first, until)
	c.passTriggers(j, last.Planned.UTC(), false)
	r := c.Runs.New(j, model.ByTrigger, first)
	r.Count = last.Missed + 1
	c.miss(r, ledger.MayHaveRun+overdue.Note())
	c.Room--
	return true
}

// mayHaveRun reports whether the run's job runs at most once, and the original database may
// have started the attempt that is next here.
func (c *Claim) mayHaveRun(r *ledger.Run) bool {
	if !r.LockedJob.Spec.AtMostOnce {
		return false
	}
	switch restore := c.LastRestore(); {
	case !r.Planned.Before(restore.Resumed):
		return false
	case r.Unserved:
		return c.AwaitedWorkerInCopy(r)
	case r.Attempt > 0:
		return r.AttemptDue.Before(restore.Resumed)
	case r.Cause == model.ByTrigger:
		return false // missRestoredTimes has already checked this planned time
	case !r.RequestAdded.IsZero():
		return restore.MayHaveRun(r.RequestAdded, r.Due)
	case r.Cause == model.ByParent && !r.Due.Before(restore.Resumed):
		// Its parent has ended since the restore, and may have done so in the original too.
		return mayHaveBegun(restore, c.originOf(r.Run))
	default:
		return restore.MayHaveRun(r.Due, r.Due)
	}
}

// originOf follows a child's parents up to the run that no parent has started: the root
// of its flow, or a rerun of a step.
func (c *Claim) originOf(run *storage.Run) *storage.Run {
	for run.Cause == model.ByParent {
		parents := c.Tx.Runs([]int64{run.Parent})
		if len(parents) == 0 {
			break
		}
		run = parents[0]
	}
	return run
}

// mayHaveBegun reports whether the original database may have started this run, or a run of
// its own for the same planned time.
func mayHaveBegun(restore storage.Restore, run *storage.Run) bool {
	if run.Cause == model.ByTrigger {
		return run.Planned.Before(restore.Resumed)
	}
	return restore.MayHaveRun(run.Due, run.Due)
}
