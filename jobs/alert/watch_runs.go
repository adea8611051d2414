package alert

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/notice"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
)

// stuckAfter is how long a run may go on after its timeout, or after it was canceled.
// A node marks its own Go handlers as stuck sooner. For a run on a worker, only this applies.
const stuckAfter = 30 * time.Second

// runWatch polls for runs that are slow or stuck. Nothing is written to the store
// at the moment when a run becomes so, and thus no transaction can raise the notice.
type runWatch struct {
	*Alerts
	last runSightings
}

// runSightings is what one call of check has found.
type runSightings struct {
	told      map[string]bool     // by runKey
	canceling map[int64]time.Time // by run: when it was first seen waiting to stop
}

func (w *runWatch) check(ctx context.Context) error {
	var seen runSightings
	var fresh []notice.Notice
	err := w.read(ctx, func(v *view) error {
		seen, fresh = runSightings{map[string]bool{}, map[int64]time.Time{}}, nil
		if len(channels.all(v)) == 0 {
			return nil
		}
		w.eachRunning(v, func(run *storage.Run, job jobs.Job) {
			if run.Canceling {
				seen.canceling[run.ID] = when.Earliest(w.last.canceling[run.ID], v.now)
			}
			if n, bad := judgeRun(run, job, seen.canceling[run.ID], v.now); bad {
				seen.told[runKey(n)] = true
				if !w.last.told[runKey(n)] {
					fresh = append(fresh, n)
				}
			}
		})
		return nil
	})
	for batch := range slices.Chunk(fresh, jobs.MaxPage) {
		if err == nil {
			err = w.update(ctx, func(c change) error { return c.post(batch) })
		}
	}
	if err == nil {
		w.last = seen
	}
	return err
}

func (w *runWatch) eachRunning(v *view, visit func(*storage.Run, jobs.Job)) {
	for filter := (storage.OpenFilter{State: jobs.Running, Limit: jobs.MaxPage}); ; {
		runs := v.OpenRuns(filter)
		specs := map[int64]jobs.Job{}
		jobIDs := each.Map(runs, func(run *storage.Run) int64 { return run.JobID })
		for _, row := range v.Jobs(slices.Compact(slices.Sorted(slices.Values(jobIDs)))) {
			specs[row.ID], _ = ledger.Decode(row) // the node reports a job that it cannot read
		}
		for _, run := range runs {
			if !storage.IsSystem(run.Job) {
				visit(run, specs[run.JobID])
			}
			filter.AfterID = run.ID
		}
		if len(runs) < filter.Limit {
			return
		}
	}
}

func judgeRun(run *storage.Run, job jobs.Job, cancelingSince, now time.Time) (_ notice.Notice, bad bool) {
	age := now.Sub(run.AttemptAt)
	running := "running for " + when.Format(age.Round(time.Second))
	switch {
	case run.Unserved: // it waits for a worker, which the alert app.down reports
	case run.Canceling && (run.Stuck || now.Sub(cancelingSince) > stuckAfter):
		return notice.Of(notice.Stuck, &job, run, now, running+", and it does not stop when asked to"), true
	case run.Stuck || job.Timeout > 0 && age > time.Duration(job.Timeout)+stuckAfter:
		return notice.Of(notice.Stuck, &job, run, now, fmt.Sprintf("%s, and its timeout is %s", running, job.Timeout)), true
	case job.ExpectedDuration > 0 && age > time.Duration(job.ExpectedDuration):
		return notice.Of(notice.Slow, &job, run, now, fmt.Sprintf("%s, and it should take %s", running, job.ExpectedDuration)), true
	}
	return notice.Notice{}, false
}
