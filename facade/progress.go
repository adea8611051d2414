package facade

import (
	"slices"
	"sort"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/internal/engine"
	"github.com/punctual/punctual/internal/timemath"
)

const never = timemath.Never

// progress is what every task that has run must remember. It takes 64 bytes, one cache line.
type progress struct {
	attempts     int           // that have ended
	counted      int           // runs that count towards Limit
	lastStart    time.Duration // of the attempt that ended last, on the wall clock
	lastDuration time.Duration
	dealtWith    time.Duration // the latest wall time that was run, missed or skipped; a new schedule starts after it
	jitter       time.Duration // by which the next run is delayed
	holder       *engine.Call  // the attempt under way that holds the task's entry
	extra        *extra        // nil until needed; see readExtra and editExtra
}

// extra is what only some tasks must remember. State that a new option needs goes here.
type extra struct {
	failures, misses, skips int
	lastError               error         // of the attempt that ended last
	lastEnd                 time.Duration // of that attempt, on the steady clock; see wasRunningAt
	ruleError               error         // why the task's rule ended early
	drawnBound              time.Duration // the bound that was in force when a shared task's jitter was drawn
	quietUntil              time.Duration // the steady time before which the task logs no further warning

	requests   []request       // oldest first
	retries    []run           // runs that wait for their next attempt, soonest first
	released   callSet         // attempts under way that do not hold the entry
	superseded callSet         // attempts under way that get no retry; see supersedeRuns
	replacer   clockwork.Timer // see enforceReplacement
}

// request is a run that has no planned time, and waits to start.
type request struct {
	at     time.Duration // when it was asked for, on the steady clock
	manual bool          // by RunNow, not by Immediately
}

type callSet map[*engine.Call]bool

func (s *callSet) add(call *engine.Call) {
	if *s == nil {
		*s = callSet{}
	}
	(*s)[call] = true
}

// readProgress returns a copy of the task's progress, and allocates nothing.
func (t *task) readProgress() progress {
	if t.progress == nil {
		return progress{dealtWith: -never}
	}
	return *t.progress
}

// editProgress returns the task's progress to be changed, allocating it if need be.
func (t *task) editProgress() *progress {
	if t.progress == nil {
		t.progress = new(t.readProgress())
	}
	return t.progress
}

func (t *task) extraOrNil() *extra {
	if t.progress == nil {
		return nil
	}
	return t.progress.extra
}

// readExtra returns a copy of the task's extra, and allocates nothing.
func (t *task) readExtra() extra {
	if x := t.extraOrNil(); x != nil {
		return *x
	}
	return extra{}
}

// editExtra returns the task's extra to be changed, allocating it if need be.
func (t *task) editExtra() *extra {
	p := t.editProgress()
	if p.extra == nil {
		p.extra = new(extra)
	}
	return p.extra
}

func (t *task) requests() []request {
	if x := t.extraOrNil(); x != nil {
		return x.requests
	}
	return nil
}

func (t *task) retries() []run {
	if x := t.extraOrNil(); x != nil {
		return x.retries
	}
	return nil
}

func (t *task) holdsEntry() bool { return t.progress != nil && t.progress.holder != nil }

// running counts the attempts under way.
func (t *task) running() (n int) {
	if t.holdsEntry() {
		n++
	}
	if x := t.extraOrNil(); x != nil {
		n += len(x.released)
	}
	return n
}

// unfinished counts the runs that are in an attempt or wait for a retry.
func (t *task) unfinished() int { return t.running() + len(t.retries()) }

// eachAttempt visits the attempts under way.
func (t *task) eachAttempt(visit func(*engine.Call)) {
	if t.holdsEntry() {
		visit(t.progress.holder)
	}
	for call := range t.readExtra().released {
		visit(call)
	}
}

func (x *extra) addRetry(r run) {
	later := sort.Search(len(x.retries), func(i int) bool { return x.retries[i].due > r.due })
	x.retries = slices.Insert(x.retries, later, r)
}
