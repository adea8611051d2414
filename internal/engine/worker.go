package engine

import (
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/internal/clocks"
	"github.com/punctual/punctual/internal/goroutine"
	"github.com/punctual/punctual/internal/simtime"
	"github.com/punctual/punctual/internal/taskname"
)

// Worker is a goroutine that runs entries, as a driver sees it during one run.
type Worker struct {
	assignment
	engine    *Engine
	goroutine goroutine.ID
	index     int32 // in Engine.crew
}

// assignment is a worker's present run. It is zero between runs.
type assignment struct {
	Run     *Run
	Task    Task // as it was when the entry was claimed
	Due     clocks.When
	Replan  bool  // the wall clock was set far back: the entry may not be due, and is to be planned again
	Outcome error // set by the driver: the entry's, if it completes with this run

	ran, failed bool // set by the driver

	// overdue is when the run counts as stuck, on the steady clock. Zero leaves
	// that to the patrol.
	overdue atomic.Int64

	// Guarded by Engine.mu.
	released bool // the entry goes on without this run
	excused  bool // it has called Shutdown, which must not wait for it
	logged   bool // as stuck
}

// Entry returns the entry that is being run.
func (w *Worker) Entry() *Entry { return w.Run.entry }

// Engine returns the engine that the worker belongs to.
func (w *Worker) Engine() *Engine { return w.engine }

// Name returns the name of the task that is being run, else its function's.
func (w *Worker) Name() string { return w.Entry().nameOr(taskname.Of(w.Task)) }

// Ran says that the task was called, and how that ended. Only such runs are counted.
func (w *Worker) Ran(err error) { w.ran, w.failed = true, err != nil }

// Expect says by when the run should have ended, on the steady clock.
func (w *Worker) Expect(end time.Duration) { w.overdue.Store(int64(simtime.Add(end, stuckAfter))) }

// Plan is [Entry.Plan] for the entry that the worker holds. It returns the body to
// run, or nil if Cancel or a shutdown has prevented that.
func (w *Worker) Plan(plan Plan) Task {
	entry := w.Entry()
	w.lock()
	defer w.engine.mu.Unlock()
	if !entry.is(ending) {
		entry.note(plan)
	}
	if entry.is(canceled | terminated) {
		return nil
	}
	return entry.task
}

// MovableDue is [Entry.Pin] with no lock, as Reset leaves a running entry alone.
// The driver must keep others from calling Entry.Plan meanwhile.
func (w *Worker) MovableDue() time.Duration { return w.Entry().due }

// lock takes Engine.mu during a run. A worker that waits for it is not busy with its task.
func (w *Worker) lock() {
	if e := w.engine; !e.mu.TryLock() {
		e.waiting.Add(1)
		e.mu.Lock()
		e.waiting.Add(-1)
	}
}

// Release lets the entry follow its plan while this run goes on.
func (w *Worker) Release() {
	e, entry := w.engine, w.Entry()
	e.mu.Lock()
	defer e.unlock()
	w.released = true
	e.released[entry]++
	entry.flags |= tracked
	e.moveOnLocked(entry, nil)
}

// Spare returns how many more runs an elastic pool could take. A fixed pool is
// the user's to share out, so for that it returns MaxWorkers.
func (e *Engine) Spare() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.core == e.limit {
		return MaxWorkers
	}
	return e.limit - e.root.running
}

// summonLocked has one more worker look for work, unless one is on its way.
// Each worker that claims a task summons the next if more is due. That one gets
// a processor only when one is free, so the pool grows as fast as tasks block
// and hardly at all while they are quick, with no timer to watch it.
func (e *Engine) summonLocked() {
	switch {
	case e.summoned > 0:
	case e.idle > 0:
		e.idle--
		e.summoned++
		e.rest.Signal()
	case e.workers < e.limit:
		e.workers++
		e.summoned++
		go e.work()
	}
}

func (e *Engine) rouseAllLocked() {
	e.summoned, e.idle = e.summoned+e.idle, 0
	e.rest.Broadcast()
}

func (e *Engine) work() {
	id := goroutine.Current()
	e.mu.Lock()
	w := e.joinLocked(id)
	defer func() { // also after a task's Goexit, when unlock summons a replacement
		e.leaveLocked(w)
		e.workers--
		e.unlock()
	}()
	e.summoned--
	for spare := false; e.workers <= e.limit; {
		switch entry := e.dueLocked(); {
		case entry != nil && !spare:
			e.claimLocked(w, entry)
			e.runLocked(w)
			spare = e.solo && e.leader != nil
		case e.wake <= e.now && !spare:
			e.pullLocked() // ahead of need, one step at a time
			e.mu.Unlock()
			e.mu.Lock()
		case e.workers > e.core || e.root.drained():
			return
		default:
			e.followUpLocked()
			e.idle++
			e.rest.Wait()
			e.summoned, spare = e.summoned-1, false
		}
	}
}

func (e *Engine) joinLocked(id goroutine.ID) *Worker {
	w := &Worker{engine: e, goroutine: id, index: int32(len(e.crew))}
	e.crew = append(e.crew, w)
	return w
}

func (e *Engine) leaveLocked(w *Worker) {
	last := len(e.crew) - 1
	moved := e.crew[last]
	e.crew[w.index], moved.index = moved, w.index
	e.crew[last], e.crew = nil, e.crew[:last]
	if moved.Run != nil && !moved.released {
		moved.Entry().index = moved.index
	}
}

// claimLocked gives the worker an entry that is first in the ready queue, or was never queued.
func (e *Engine) claimLocked(w *Worker, entry *Entry) {
	anchor := e.Clocks.Anchor.Load()
	w.Run = &Run{entry: entry, base: &anchor.Wall, offset: e.steadyDue(entry) - anchor.Steady}
	e.dequeueLocked(entry)
	w.Task, w.Due, w.Replan = entry.task, e.plannedLocked(entry), entry.is(replan)
	entry.Group().countLocked(0, +1)
	entry.index = w.index
	entry.flags = entry.flags&^replan | running
	if entry.is(Repeats) || entry.Group().Decides {
		entry.flags |= Held // until the driver has planned the next run
	} else {
		entry.flags |= Final
	}
	e.leader, e.claimedAt = w, e.now
	e.patrolByLocked(e.now + stuckAfter)
}

// runLocked runs the worker's entry, releasing the lock meanwhile.
func (e *Engine) runLocked(w *Worker) {
	defer func() { // also after a Goexit
		w.Run.Cancel()
		w.lock()
		e.finishLocked(w)
	}()
	e.unlock()
	w.Entry().Driver().Run(w)
}

func (e *Engine) finishLocked(w *Worker) {
	entry := w.Entry()
	entry.Group().countLocked(0, -1)
	if e.leader == w {
		e.leader = nil
	}
	if w.ran {
		e.completed++
	}
	if w.failed {
		e.failed++
	}
	if w.excused {
		entry.Group().excuseLocked(-1)
	}
	switch {
	case !w.released:
		e.moveOnLocked(entry, w.Outcome)
	case e.released[entry] > 1:
		e.released[entry]--
	default:
		delete(e.released, entry)
		if entry.is(draining) {
			e.completeLocked(entry, nil)
		}
	}
	w.assignment = assignment{}
}
