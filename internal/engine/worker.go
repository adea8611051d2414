package engine

import (
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/internal/clocks"
	"github.com/punctual/punctual/internal/goroutine"
	"github.com/punctual/punctual/internal/taskname"
	"github.com/punctual/punctual/internal/timemath"
)

// Worker is a goroutine that runs entries, as a driver sees it during one call.
type Worker struct {
	assignment
	engine    *Engine
	goroutine goroutine.ID
	index     int32 // in Engine.crew
}

// assignment is a worker's present call. It is zero between calls.
type assignment struct {
	Call      *Call
	Task      Task // the body, as it was when the entry was claimed
	Due       clocks.When
	Corrected bool // the wall clock was set far back: the entry may not be due, and needs a new time

	// Set by the driver.
	Outcome     error // what Wait returns, if the entry completes with this call
	ran, failed bool

	// overdue is when the call counts as stuck, on the steady clock. If the driver
	// leaves it zero, the patrol sets it when it first sees the call.
	overdue atomic.Int64

	// Guarded by Engine.mu.
	released bool          // the entry goes on without this call
	aside    bool          // the worker has left its place in the pool
	readmit  chan struct{} // closed when it has a place again
	excused  bool          // the call is inside Shutdown, which must not wait for it
	logged   bool          // as stuck
}

// Entry returns the entry that is being run.
func (w *Worker) Entry() *Entry { return w.Call.entry }

// Engine returns the engine that the worker belongs to.
func (w *Worker) Engine() *Engine { return w.engine }

// Name returns the name of the task that is being run, else its function's.
func (w *Worker) Name() string { return nameOr(w.Entry(), taskname.Of(w.Task)) }

// Ran says that the task was called, and how that ended. Stats counts only such calls.
func (w *Worker) Ran(err error) { w.ran, w.failed = true, err != nil }

// Expect says by when the call should have ended, on the steady clock. The patrol logs
// a call that is still going stuckAfter later.
func (w *Worker) Expect(end time.Duration) { w.overdue.Store(int64(timemath.Add(end, stuckAfter))) }

// Plan is [Entry.Plan] for the entry that the worker holds.
func (w *Worker) Plan(plan Plan) (accepted bool) {
	_, accepted = w.Begin(plan)
	return accepted
}

// Begin is Plan for a driver that is about to call the task. It also returns the body
// to call, which is nil if Cancel or a shutdown came first and has prevented that.
func (w *Worker) Begin(plan Plan) (body Task, accepted bool) {
	e, entry := w.engine, w.Entry()
	if e.lockAsWorker() {
		e.followUpLocked()
	}
	defer e.mu.Unlock()
	if entry.hasEnded() {
		return nil, false
	}
	return entry.task, e.planLocked(entry, plan)
}

// Release lets go of the entry, so that it follows its plan while this call goes on.
func (w *Worker) Release() {
	e, entry := w.engine, w.Entry()
	e.mu.Lock()
	defer e.unlock()
	w.released = true
	e.released[entry]++
	entry.flags |= tracked
	e.letGoLocked(entry)
}

// claimLocked gives the worker an entry that is first in the ready queue, or was never queued.
func (e *Engine) claimLocked(w *Worker, entry *Entry) {
	anchor, g := e.Clocks.Anchor.Load(), entry.Group()
	if entry.state == queued {
		e.ready.remove(entry)
		g.countLocked(-1, 0)
	}
	g.countLocked(0, +1)
	w.Call = &Call{entry: entry, base: &anchor.Wall, offset: entry.due - anchor.Steady}
	w.Task, w.Due, w.Corrected = entry.task, entry.when(), entry.is(corrected)
	entry.index = w.index
	entry.flags = entry.flags&^corrected | untimed // it has no time until its driver gives it a new plan
	// A plain one-shot has started once it is claimed. For the others, Cancel can still prevent a run.
	entry.state = finishing
	if entry.is(repeats) || g.DriversBegin {
		entry.state = running
	}
	e.claimedAt = e.now
	e.patrolByLocked(e.now + stuckAfter)
}

// runLocked calls the driver of the worker's entry, and releases the lock meanwhile.
func (e *Engine) runLocked(w *Worker) {
	defer func() { // also after a Goexit
		w.Call.Cancel()
		e.lockAsWorker()
		e.finishLocked(w)
	}()
	e.unlock()
	w.Entry().Driver().Run(w)
}

// finishLocked counts a call that has returned, and lets its entry go on.
func (e *Engine) finishLocked(w *Worker) {
	entry := w.Entry()
	entry.Group().countLocked(0, -1)
	if w.ran {
		e.completed++
	}
	if w.failed {
		e.failed++
	}
	if w.excused {
		entry.Group().excuseLocked(-1)
	}
	if w.aside {
		e.aside--
	}
	if w.Outcome != nil && entry.state != running {
		home := *entry.home.Load()
		home.driver = failure{home.driver, w.Outcome}
		entry.home.Store(&home)
	}
	switch {
	case !w.released:
		e.letGoLocked(entry)
	case e.released[entry] > 1:
		e.released[entry]--
	default:
		delete(e.released, entry)
		if entry.state == draining {
			e.completeLocked(entry)
		}
	}
	w.assignment = assignment{}
	e.readmitLocked()
}

// letGoLocked takes an entry from its worker, and queues or completes it.
func (e *Engine) letGoLocked(entry *Entry) {
	if entry.state == running {
		e.enqueueLocked(entry)
	} else {
		e.completeLocked(entry)
	}
}
