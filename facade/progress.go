package facade

import (
	"slices"
	"sort"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/internal/engine"
	"github.com/punctual/punctual/internal/simtime"
)

const never = simtime.Never

// progress is what a task has done and is doing. It appears at the first run.
type progress struct {
	runs         int           // attempts that have ended
	count        int           // runs that count towards the limit
	lastStart    time.Duration // on the wall clock
	lastEnd      time.Duration // on the steady clock
	lastDuration time.Duration
	floor        time.Duration // the last wall time dealt with, which must not come again
	jitter       time.Duration // of the next run
	holder       *engine.Run   // the run under way that holds the entry
	extra        *extra
}

// extra is what most tasks never need.
type extra struct {
	failures, misses, skips int
	outcome                 error // of the last attempt
	broken                  error // why the rule ended early
	brokenReported          bool
	quietUntil              time.Duration // before which no missed or skipped run is logged again

	requests []request            // runs outside the series that wait to start
	retries  []attempt            // that wait to try again, soonest first
	released map[*engine.Run]bool // runs under way while the entry goes on
	replaced map[*engine.Run]bool // runs under way that ReplaceOverlap has canceled
	replacer clockwork.Timer
}

// request is a run outside the series.
type request struct {
	at     time.Duration // on the steady clock
	manual bool          // RunNow, not Immediately
}

// These stand in for what has not been allocated. Nothing writes to them.
var (
	noProgress = &progress{floor: -never, extra: noExtra}
	noExtra    = new(extra)
)

// ownProgress returns the task's progress, to be changed.
func (t *task) ownProgress() *progress {
	if t.progress == noProgress {
		t.progress = new(*noProgress)
	}
	return t.progress
}

// ownExtra returns the task's extra, to be changed.
func (t *task) ownExtra() *extra {
	p := t.ownProgress()
	if p.extra == noExtra {
		p.extra = new(extra)
	}
	return p.extra
}

// running counts the attempts under way.
func (p *progress) running() int {
	if p.holder != nil {
		return len(p.extra.released) + 1
	}
	return len(p.extra.released)
}

// active also counts those that wait to try again.
func (p *progress) active() int { return p.running() + len(p.extra.retries) }

func (p *progress) eachRunning(visit func(*engine.Run)) {
	if p.holder != nil {
		visit(p.holder)
	}
	for run := range p.extra.released {
		visit(run)
	}
}

func mark(set *map[*engine.Run]bool, run *engine.Run) {
	if *set == nil {
		*set = map[*engine.Run]bool{}
	}
	(*set)[run] = true
}

func (x *extra) addRetry(a attempt) {
	later := sort.Search(len(x.retries), func(i int) bool { return x.retries[i].due > a.due })
	x.retries = slices.Insert(x.retries, later, a)
}
