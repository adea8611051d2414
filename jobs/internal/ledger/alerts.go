package ledger

import (
	"fmt"
	"time"

	"github.com/punctual/punctual/jobs/internal/notice"
	"github.com/punctual/punctual/jobs/internal/when"
	"github.com/punctual/punctual/jobs/model"
)

// alertsFor returns the alerts that a run raises as it ends. cleared is how many of its
// job's failures the run has cleared by succeeding.
func alertsFor(r *Run, cleared int, now time.Time) (alerts []notice.Notice) {
	job := &r.LockedJob.Spec
	add := func(event, detail string) { alerts = append(alerts, notice.Of(event, job, r.Run, now, detail)) }
	switch r.State {
	case model.Failed:
		add(notice.Failed, r.Message)
	case model.Missed:
		add(notice.Missed, fmt.Sprintf("%d not run, from %s on; %s", r.Count, r.Planned.UTC().Format(time.RFC3339), r.Message))
	case model.Succeeded:
		if cleared > 0 {
			add(notice.Recovered, fmt.Sprintf("%d had failed in a row", cleared))
		}
		if took := r.Ended.Sub(r.AttemptAt); job.ExpectedDuration > 0 && took > time.Duration(job.ExpectedDuration) {
			add(notice.Slow, fmt.Sprintf("it took %s, and should take %s", when.Format(took.Round(time.Millisecond)), job.ExpectedDuration))
		}
	default:
	}
	return alerts
}
