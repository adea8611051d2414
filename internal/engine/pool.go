package engine

import (
	"slices"

	"github.com/punctual/punctual/internal/goroutine"
)

// poolFullLocked reports whether every place in the pool is taken by a call.
func (e *Engine) poolFullLocked() bool { return e.root.running-e.aside >= e.limit }

// Spare returns how many more calls an elastic pool could take, so that a driver can keep
// one task from filling it. A fixed pool is meant to be full at times, and gives MaxWorkers.
func (e *Engine) Spare() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.core == e.limit {
		return MaxWorkers
	}
	return e.limit - e.root.running
}

// summonLocked has one more worker look for work, unless one is on its way.
//
// Each worker that claims an entry summons the next if more is due. The summoned one
// gets a processor only when one is free. So the pool grows as fast as tasks block,
// and hardly at all while they are quick, with no timer to watch it.
func (e *Engine) summonLocked() {
	switch {
	case e.summoned > 0:
	case e.idle > 0:
		e.idle--
		e.summoned++
		e.rest.Signal()
	case e.workers-e.aside < e.limit:
		e.workers++
		e.summoned++
		go e.work()
	}
}

// rouseAllLocked wakes every idle worker, so that each sees a new limit or the shutdown.
func (e *Engine) rouseAllLocked() {
	e.summoned, e.idle = e.summoned+e.idle, 0
	e.rest.Broadcast()
}

// work is the life of one goroutine of the pool.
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
	for e.workers-e.aside <= e.limit {
		switch entry := e.pullDueLocked(); {
		case entry != nil && e.arriving.Load() > 0 && e.idle < e.core:
			// Another worker is waiting for the lock, so tasks are too quick for two workers
			// to gain anything. This one rests and leaves the entry to the other, which
			// summons help again if more is due.
			e.restLocked()
		case entry != nil:
			e.claimLocked(w, entry)
			e.runLocked(w)
		case e.wake <= e.now: // nothing is due, but a crowded bucket soon will be
			e.pullLocked()
			e.mu.Unlock() // lets others in between two steps
			e.mu.Lock()
		case e.workers-e.aside > e.core || e.root.drained():
			return
		default:
			e.followUpLocked()
			e.restLocked()
		}
	}
}

// lockAsWorker takes Engine.mu for a worker that has an entry, and reports whether it had
// to wait. If so, another worker may have left due work to it, so it must follow up.
func (e *Engine) lockAsWorker() (waited bool) {
	if e.mu.TryLock() {
		return false
	}
	e.arriving.Add(1)
	e.mu.Lock()
	e.arriving.Add(-1)
	return true
}

// restLocked waits until the worker is summoned.
func (e *Engine) restLocked() {
	e.idle++
	e.rest.Wait()
	e.summoned--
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
	if moved.Call != nil && !moved.released {
		moved.Entry().index = moved.index
	}
}

// StepAside gives up the worker's place in the pool, for a driver that must wait
// before it can call its task. The call keeps its entry and its context, and a
// shutdown still waits for it. To call the task, the driver must StepBack first.
func (w *Worker) StepAside() {
	e := w.engine
	e.mu.Lock()
	defer e.unlock()
	w.aside = true
	e.aside++
}

// StepBack waits for a place in the pool, ahead of all queued entries. It fails if
// the call is canceled first.
func (w *Worker) StepBack() error {
	e := w.engine
	e.mu.Lock()
	w.readmit = make(chan struct{})
	e.returning = append(e.returning, w)
	e.unlock()
	err := await(w.Call, e.Clocks, w.readmit, never)
	if err != nil {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.returning = slices.DeleteFunc(e.returning, func(other *Worker) bool { return other == w })
	}
	return err
}

// readmitLocked gives free places to the workers that wait in StepBack. The place of
// an excused call counts as free, since its Shutdown is waiting for those workers.
func (e *Engine) readmitLocked() {
	for len(e.returning) > 0 && e.root.running-e.aside-e.root.excused < e.limit {
		w := e.returning[0]
		e.returning = e.returning[1:]
		w.aside = false
		e.aside--
		e.close(w.readmit)
	}
}
