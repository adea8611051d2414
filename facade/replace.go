package facade

import (
	"time"

	"github.com/punctual/punctual/internal/engine"
)

// enforceReplacement carries out [ReplaceOverlap]. If the next run is due, it cancels
// the attempts under way. Otherwise it sets a timer for when that run is due: the
// engine cannot do this, as the attempt to cancel may hold the last worker.
//
// accepted says whether the engine took the task's plan. If not, no run will follow,
// and the attempts under way are left to finish.
func (e *edit) enforceReplacement(accepted bool) {
	if x := e.extraOrNil(); x != nil && x.replacer != nil {
		x.replacer.Stop()
		x.replacer = nil
	}
	if !accepted || e.overlap != replaceOverlap || e.running() == 0 {
		return
	}
	hasNext := e.phase == scheduled && !e.isPaused()
	switch {
	case e.firstRequest() >= 0 || hasNext && e.isDue():
		e.supersedeRuns()
		e.eachAttempt((*engine.Call).Cancel)
	case hasNext:
		wait := e.now.SteadyAt(e.due()) - e.now.Steady
		if e.onWall {
			wait = min(wait, time.Second) // the wall clock may step meanwhile
		}
		e.editExtra().replacer = e.schedule.clock.AfterFunc(wait, e.replan)
	}
}

// supersedeRuns is for when a new run takes the place of the unfinished ones. Their
// waiting retries are dropped, and the attempts under way will get none.
func (t *task) supersedeRuns() {
	if t.unfinished() == 0 {
		return
	}
	x := t.editExtra()
	x.retries = nil
	t.eachAttempt(x.superseded.add)
}
