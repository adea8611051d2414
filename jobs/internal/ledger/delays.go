package ledger

import (
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/when"
	"github.com/punctual/punctual/jobs/model"
)

// startFixedDelays plans the next time of each fixed delay that has waited for the run to end.
//
// A node that cannot parse the job cannot do that. It makes the job due instead, so that
// another node claims it and calls startStrandedDelays.
func (j *Job) startFixedDelays(r *Run, now time.Time) {
	isFixedDelay := func(t model.Trigger) bool { return t.FixedDelay != 0 }
	if j.Broken != nil && r.Cause == model.ByTrigger && slices.ContainsFunc(j.Spec.Triggers, isFixedDelay) {
		j.NextAt = when.Earliest(j.NextAt, now)
	}
	ended := r.Ended
	if ended.After(now.Add(when.Correction)) {
		ended = now // the run started while the clock was far ahead
	}
	for i := range j.Cursors {
		if c := &j.Cursors[i]; r.isAwaitedBy(c) {
			j.Plans[i].Delay(c, ended)
		}
	}
}

// startStrandedDelays plans the next time of each fixed delay that waits for a run, if the
// job has no run under way.
func (j *Job) startStrandedDelays(now time.Time) {
	for i := range j.Cursors {
		if c := &j.Cursors[i]; j.Running == 0 && !c.Awaiting.IsZero() {
			j.Plans[i].Delay(c, now)
		}
	}
}
