package facade

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/internal/engine"
	"github.com/punctual/punctual/internal/missed"
	"github.com/punctual/punctual/internal/taskname"
)

// task is the state behind a Handle, and the driver of its entry in the engine.
// Every change ends by telling the entry when the task next needs a worker.
type task struct {
	schedule *Schedule
	entry    *engine.Entry
	name     string
	function taskname.Function    // names it if name is empty
	body     atomic.Pointer[Task] // atomic, because Done cannot take mu

	mu sync.Mutex // taken before the engine's locks
	series
	paused   bool
	requests []request // extra runs that wait to start
	active   active
	replacer clockwork.Timer
	history  history
	outbox   []func() // reports for unlock to make
}

// request is a run outside the series.
type request struct {
	at     time.Time // by the steady clock
	manual bool      // RunNow, not Immediately
}

func (s *Schedule) newTask(body Task, p *policy) *task {
	t := &task{schedule: s, name: p.name, function: taskname.Of(body), series: series{policy: p}}
	t.body.Store(&body)
	return t
}

// Name is part of engine.Driver.
func (t *task) Name() string {
	if t.name != "" {
		return t.name
	}
	return t.function.String()
}

// Done is part of engine.Driver.
func (t *task) Done() {
	if t.body.Store(nil); t.name != "" {
		t.schedule.rename(t.name, t, nil)
	}
}

// change makes a change under the lock. It reports false if the task has ended.
func (t *task) change(apply func(now engine.Instant)) bool {
	t.mu.Lock()
	defer t.unlock()
	now := t.schedule.engine.Now()
	apply(now)
	return t.entry.Plan(t.planLocked(now))
}

// replan has the task look again at the time and at the schedule's pause.
func (t *task) replan() { t.change(func(engine.Instant) {}) }

// unlock releases the lock and makes the reports of the change.
func (t *task) unlock() {
	reports := t.outbox
	t.outbox = nil
	t.mu.Unlock()
	for _, report := range reports {
		report()
	}
}

func (t *task) pausedLocked() bool { return t.paused || t.schedule.paused.Load() }

// requestedLocked returns the index of a request that a pause does not hold back, or -1.
func (t *task) requestedLocked() int {
	return slices.IndexFunc(t.requests, func(r request) bool { return r.manual || !t.pausedLocked() })
}

func (t *task) skipsOverlapLocked() bool { return t.policy.overlap == skipOverlap }

// blockedLocked reports whether a new run must wait for an earlier one.
func (t *task) blockedLocked() bool {
	return t.policy.overlap == waitOverlap && t.active.count() > 0 ||
		t.policy.overlap == replaceOverlap && t.active.running() > 0
}

// planLocked says when the task next needs a worker.
func (t *task) planLocked(now engine.Instant) engine.Plan {
	if t.awaitsEnd && t.active.count()+len(t.requests) == 0 {
		t.plan(engine.When{Time: now.Steady.Add(t.timing.period)}, now)
	}
	plan := engine.Plan{Repeats: t.timing.repeats(), Hold: true, Err: cmp.Or(t.broken, t.history.outcome)}
	consider := func(when engine.When) {
		if plan.Hold || now.Convert(when, false).Before(now.Convert(plan.When, false)) {
			plan.When, plan.Hold = when, false
		}
	}
	// While a run holds the entry, the plan only informs Next and Cancel.
	holdsEntry := t.active.holder != nil
	if holdsEntry || !t.blockedLocked() {
		if i := t.requestedLocked(); i >= 0 {
			consider(engine.When{Time: t.requests[i].at})
		}
		if t.hasNext && !t.pausedLocked() {
			consider(t.due())
		}
	}
	if retries := t.active.retries; len(retries) > 0 {
		consider(engine.When{Time: retries[0].due})
	}
	plan.Finish = plan.Hold && !t.hasNext && !t.awaitsEnd && len(t.requests) == 0 && (holdsEntry || t.active.count() == 0)
	t.watchForReplacementLocked(now)
	return plan
}

// watchForReplacementLocked uses a timer, as the run to cancel may hold the last worker.
func (t *task) watchForReplacementLocked(now engine.Instant) {
	if t.replacer != nil {
		t.replacer.Stop()
		t.replacer = nil
	}
	if t.policy.overlap != replaceOverlap || t.active.running() == 0 {
		return
	}
	wanted := t.hasNext && !t.pausedLocked()
	if t.requestedLocked() >= 0 || wanted && t.isDue(now) {
		t.active.eachRunning((*attempt).replace)
	} else if wanted {
		wait := now.Convert(t.due(), false).Sub(now.Steady)
		if t.next.Wall {
			wait = min(wait, time.Second) // the clock may step
		}
		t.replacer = t.schedule.clock.AfterFunc(wait, func() {
			if t.entry.Closed() == nil {
				t.replan()
			}
		})
	}
}

// skipPausedLocked drops the times that passed during a pause. A one-shot keeps its time.
func (t *task) skipPausedLocked(now engine.Instant) {
	if !t.pausedLocked() && t.timing.repeats() && t.isDue(now) && t.entry.Prevented() == nil {
		passed := t.take(missed.Policy{}, now)
		t.noteLocked(Skipped, passed.planned, passed.missed+1, ErrPaused, now)
	}
}

// requestLocked asks for an extra run, as far as the overlap policy allows.
func (t *task) requestLocked(now engine.Instant) {
	p, asked := t.policy, t.requestedLocked() >= 0
	if p.overlap == skipOverlap && (asked || t.active.count() > 0) ||
		p.overlap != allowOverlap && p.missed.Mode != missed.RunAll && asked {
		t.noteLocked(Skipped, now.Wall, 1, ErrOverlap, now)
		return
	}
	t.requests = append(t.requests, request{at: now.Steady, manual: true})
}
