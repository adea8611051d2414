package ledger

import (
	"fmt"
	"time"

	"github.com/punctual/punctual/jobs/internal/notice"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
)

// Notice describes something that happened to a run of the job.
func (s *Spec) Notice(event string, r *storage.Run, at time.Time, detail string) notice.Notice {
	return notice.Notice{
		Event: event, At: at, Job: r.Job, App: s.App, Owner: s.Owner, Channels: s.Channels,
		RunID: r.ID, Attempt: r.Attempt, Detail: notice.Detail(detail),
	}
}

// noteForAlerts adds what people should hear of a run that has just ended, and
// that its job's count of failures does not include yet.
func (l *Ledger) noteForAlerts(r *Run) {
	j := r.Entry
	note := func(event, detail string) {
		if !storage.IsSystem(r.Job) {
			l.alerts = append(l.alerts, j.Spec.Notice(event, r.Run, l.Now, detail))
		}
	}
	switch State(r.State) {
	case Failed:
		note(notice.Failed, r.Message)
	case Missed:
		note(notice.Missed, fmt.Sprintf("%d not run, from %s on; %s", r.Count, r.Planned.UTC().Format(time.RFC3339), r.Message))
	case Succeeded:
		if j.Failures > 0 {
			note(notice.Recovered, fmt.Sprintf("%d had failed in a row", j.Failures))
		}
		if took, expected := r.Ended.Sub(r.AttemptAt), j.Spec.ExpectedDuration; expected > 0 && took > expected {
			note(notice.Slow, fmt.Sprintf("it took %s, and should take %s", when.Format(took.Round(time.Millisecond)), when.Format(expected)))
		}
	default:
	}
}
