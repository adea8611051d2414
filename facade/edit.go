package facade

import (
	"slices"
	"time"

	"github.com/punctual/punctual/internal/clocks"
	"github.com/punctual/punctual/internal/engine"
)

// edit is a change to a task, made under its lock at one instant. It ends by
// telling the entry when the task next needs a worker.
type edit struct {
	*task
	handle *Handle
	name   string // empty if it has none
	now    clocks.Instant
	outbox []func() // reports for unlock to make, as they call the user's code
}

// edit locks the task. The caller defers unlock, or close.
func (h *Handle) edit() *edit { return new(edit).open(h, nil) }

// open is edit for any caller, or for the worker that holds the task's entry.
func (e *edit) open(h *Handle, w *engine.Worker) *edit {
	e.task, e.handle, e.name = h.task(), h, h.entry().Name()
	e.mu.Lock()
	switch {
	case e.movable && w != nil:
		e.next = w.MovableDue()
	case e.movable:
		e.next = h.entry().Pin()
	}
	e.movable = false
	e.now = e.schedule.now(e.onWall || e.needsWall(e.kind))
	return e
}

// view locks the task for a caller that changes nothing, and so need not allocate it.
func (h *Handle) view(now clocks.Instant) edit {
	e := edit{task: h.peek(), handle: h, name: h.entry().Name(), now: now}
	if e.task == nil {
		e.task = h.schedule().untouched.newTask()
	}
	e.mu.Lock()
	return e
}

// commit gives the entry its plan and, unless body is nil, a new body.
func (e *edit) commit(body Task) (ended bool) {
	e.edited = true
	return e.handle.entry().Plan(e.plan(), body)
}

func (e *edit) unlock() {
	e.mu.Unlock()
	for _, report := range e.outbox {
		report()
	}
}

// close is commit and unlock.
func (e *edit) close() {
	defer e.unlock()
	e.commit(nil)
}

// replan has the task look again at the time and at the schedule's pause.
func (h *Handle) replan() {
	e := h.edit()
	e.close()
}

func (t *task) isPaused() bool { return t.paused || t.schedule.group.Paused.Load() }

// requested returns the index of a request that a pause does not hold back, or -1.
func (t *task) requested() int {
	return slices.IndexFunc(t.progress.extra.requests, func(r request) bool { return r.manual || !t.isPaused() })
}

// blocked reports whether a new run must wait for an earlier one.
func (t *task) blocked() bool {
	return t.overlap == waitOverlap && t.progress.active() > 0 || t.overlap == replaceOverlap && t.progress.running() > 0
}

// plan says when the task next needs a worker.
func (e *edit) plan() engine.Plan {
	x := e.progress.extra
	idle := e.progress.active()+len(x.requests) == 0
	if e.awaitsEnd && idle {
		e.setNext(e.after(e.span))
	}
	if e.overlap == replaceOverlap || x.replacer != nil {
		e.watchForReplacement()
	}
	var plan engine.Plan
	var known bool
	plan.When, known = e.soonest()
	hasMore := e.hasNext || e.awaitsEnd || e.kind == off || len(x.requests) > 0
	switch {
	case known:
	case !hasMore && (idle || e.progress.holder != nil):
		plan.Is = engine.Final
	default:
		plan.Is = engine.Held
	}
	// The engine may move a delay by itself if no option has a say in its time.
	e.movable = e.kind == onceAfter && idle && known && e.jitter == 0 && !e.bounded()
	switch {
	case e.movable:
		plan.Is |= engine.Movable
	case e.kind.repeats() && e.onWall:
		plan.Is |= engine.Repeats | engine.Dated
	case e.kind.repeats():
		plan.Is |= engine.Repeats
	}
	return plan
}

// soonest returns the first time at which a retry, a request or the series can start a run.
func (e *edit) soonest() (when clocks.When, known bool) {
	x, first := e.progress.extra, never
	// While a run holds the entry, the plan only informs Next and Cancel.
	if e.progress.holder != nil || !e.blocked() {
		if e.hasNext && !e.isPaused() {
			when, known = e.due(), true
		}
		if i := e.requested(); i >= 0 {
			first = x.requests[i].at
		}
	}
	if len(x.retries) > 0 {
		first = min(first, x.retries[0].due)
	}
	if first < never && (!known || first <= e.now.Convert(when, false)) {
		return clocks.When{At: first}, true
	}
	return when, known
}

// watchForReplacement uses a timer, as the run to cancel may hold the last worker.
func (e *edit) watchForReplacement() {
	if x := e.progress.extra; x.replacer != nil {
		x.replacer.Stop()
		x.replacer = nil
	}
	if e.overlap != replaceOverlap || e.progress.running() == 0 {
		return
	}
	x, wanted := e.ownExtra(), e.hasNext && !e.isPaused()
	switch {
	case e.requested() >= 0 || wanted && e.isDue():
		e.progress.eachRunning(func(run *engine.Run) {
			mark(&x.replaced, run)
			run.Cancel()
		})
	case wanted:
		h, wait := e.handle, e.now.Convert(e.due(), false)-e.now.Steady
		if e.onWall {
			wait = min(wait, time.Second) // the clock may step
		}
		x.replacer = e.schedule.clock.AfterFunc(wait, func() {
			if h.snapshot().Closed() == nil {
				h.replan()
			}
		})
	}
}
