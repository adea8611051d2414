package facade

import (
	"slices"

	"github.com/punctual/punctual/internal/clocks"
	"github.com/punctual/punctual/internal/engine"
)

// plan says when the task next needs a worker. It is worked out from the task's
// state alone, and is the only way in which the engine learns of that state.
func (v *view) plan() engine.Plan {
	// Jitter stops at EndAt, so with both, even a steady time depends on the wall clock.
	plan := engine.Plan{Repeats: v.kind.repeats(), Dated: v.onWall || v.jitter > 0 && !v.end.IsZero()}
	var known bool
	plan.When, known = v.soonest()
	if plan.Wall && len(v.retries()) > 0 {
		// The wall time comes first now, but if that clock were set back, the engine would
		// put the plan off past the retry. So the plan is given on the steady clock. As it
		// is Dated, the engine calls the task after any step, and the task plans again.
		plan.When = clocks.When{At: v.now.SteadyAt(plan.When)}
	}
	switch {
	case known:
		plan.Next = engine.Timed
	case v.phase != exhausted || len(v.requests()) > 0:
		plan.Next = engine.Untimed // by a pause, by a run under way, or until RunNow
	case v.unfinished() > 0 && !v.holdsEntry():
		plan.Next = engine.Untimed // a released attempt may yet fail and need a retry
	default:
		plan.Next = engine.Final
	}
	return plan
}

// soonest returns the first time at which a retry, a request or a planned time can
// start an attempt, if that is known.
func (v *view) soonest() (when clocks.When, known bool) {
	unplanned := never // the steady time of the first retry or request
	if retries := v.retries(); len(retries) > 0 {
		unplanned = retries[0].due
	}
	// A run that must wait for an earlier one has no known time. But while an attempt holds
	// the entry, the engine itself starts no other. Then the plan can safely have the next
	// time, which Handle.Next reports and which needs no change when the attempt ends.
	if v.holdsEntry() || !v.mustWait() {
		if i := v.firstRequest(); i >= 0 {
			unplanned = min(unplanned, v.requests()[i].at)
		}
		if v.phase == scheduled && !v.isPaused() {
			when, known = v.due(), true
		}
	}
	if unplanned < never && (!known || unplanned <= v.now.SteadyAt(when)) {
		return clocks.When{At: unplanned}, true
	}
	return when, known
}

func (t *task) isPaused() bool { return t.paused || t.schedule.paused.Load() }

// firstRequest returns the index of the first request that no pause holds back, or -1.
func (t *task) firstRequest() int {
	return slices.IndexFunc(t.requests(), func(r request) bool { return r.manual || !t.isPaused() })
}

// mustWait reports whether the overlap policy makes a new run wait for an earlier one.
func (t *task) mustWait() bool {
	switch t.overlap {
	case waitOverlap:
		return t.unfinished() > 0
	case replaceOverlap: // a run that waits for a retry is simply dropped
		return t.running() > 0
	}
	return false
}
