package facade

import (
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/internal/clocks"
	"github.com/punctual/punctual/internal/replica"
)

// run is the work for one planned time or request, through all its attempts.
type run struct {
	*definition // the task's, as it was when the run began
	planned     time.Time
	number      int            // of its present attempt, from 1
	due         time.Duration  // of that attempt, on the steady clock
	claim       *replica.Claim // nil unless other replicas have a say
}

// errMissed is the outcome of a one-shot that its missed-run policy gave no run.
var errMissed = fmt.Errorf("%w: it missed its time", executor.ErrCanceled)

// pickRun fills in the run that is to have an attempt now, and reports whether there
// is one. A retry comes first, then a request, then a planned time.
func (e *edit) pickRun(r *run) bool {
	if retries := e.retries(); len(retries) > 0 && retries[0].due <= e.now.Steady {
		*r, retries[0] = retries[0], run{}
		e.editExtra().retries = retries[1:]
		return true
	}
	var t tick
	switch i := e.firstRequest(); {
	case e.mustWait():
		return false
	case i >= 0:
		e.takeRequest(i, &t)
		if !e.admit(&t) {
			return false
		}
	case e.isDue() && !e.isPaused():
		e.advance(e.missed, &t)
		t.overlapped = e.overlap == skipOverlap && e.wasRunningAt(t.due)
		if !e.admit(&t) {
			return false
		}
		e.countRun()
	default:
		return false
	}
	if e.overlap == replaceOverlap {
		e.supersedeRuns()
	}
	*r = run{definition: e.definition, planned: t.planned, number: 1, due: t.due, claim: e.claimFor(&t)}
	return true
}

// takeRequest removes the request at index i, and describes it in t.
func (e *edit) takeRequest(i int, t *tick) {
	x := e.editExtra()
	r := x.requests[i]
	x.requests = slices.Delete(x.requests, i, i+1)
	*t = tick{runs: true, planned: e.now.Time(clocks.When{At: r.at}), due: r.at, manual: r.manual}
}

// admit decides whether a tick starts a run, and reports every time that gets none.
func (e *edit) admit(t *tick) bool {
	piledUp := e.hasPiledUp()
	if piledUp {
		e.warn("task's runs have piled up, so new ones are skipped to leave workers for other tasks", slog.Int("running", e.running()))
	}
	if piledUp || t.overlapped || e.overlap == skipOverlap && e.unfinished() > 0 {
		count := t.missed
		if t.runs {
			count++
		}
		e.skip(t.planned, count, ErrOverlap)
		return false
	}
	if t.missed > 0 {
		e.miss(t.planned, t.missed)
	}
	if !t.runs && !e.kind.repeats() {
		e.editExtra().lastError = errMissed
	}
	return t.runs
}

// hasPiledUp reports whether the task's overlapping runs hold as many workers as are left for others.
func (t *task) hasPiledUp() bool {
	return t.overlap == allowOverlap && t.running() > 0 && t.running() >= t.schedule.engine.Spare()
}

// wasRunningAt reports whether the attempt that ended last was still going at a steady
// time. Both clocks must say so: if the wall clock stepped during or since that attempt,
// one of the two comparisons can be true by mistake.
func (v *view) wasRunningAt(steady time.Duration) bool {
	p := v.readProgress()
	return p.attempts > 0 && v.readExtra().lastEnd > steady && p.lastStart+p.lastDuration > v.now.WallAt(clocks.When{At: steady})
}
