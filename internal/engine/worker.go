package engine

import (
	"context"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/internal/goroutine"
	"github.com/punctual/punctual/internal/taskname"
)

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
	var id goroutine.ID
	if e.Capacity > 0 {
		id = goroutine.Current()
	}
	e.mu.Lock()
	if id != "" {
		e.workerIDs[id] = true
	}
	defer func() { // also after a task's Goexit, when unlock summons a replacement
		delete(e.workerIDs, id)
		e.workers--
		e.unlock()
	}()
	var blanks blankRuns
	for e.summoned--; e.workers <= e.limit; {
		spare := e.solo.on && e.activeLocked()-e.summoned > 1
		if entry := e.dueLocked(); entry != nil && !spare {
			e.runLocked(e.claimLocked(blanks.take(entry, e.ready.inLine)))
			e.paceLocked()
		} else if e.wake <= e.now && !spare {
			e.pullLocked() // ahead of need, one step at a time
			e.mu.Unlock()
			e.mu.Lock()
		} else if e.workers > e.core || e.root.drained() {
			return
		} else {
			blanks = nil
			e.followUpLocked()
			e.idle++
			e.rest.Wait()
			e.summoned--
		}
	}
}

// dueLocked returns the first entry if its time has come.
func (e *Engine) dueLocked() *Entry {
	first := e.ready.peek()
	if first == nil || first.due > e.now {
		e.readClockLocked()
		first = e.ready.peek()
	}
	for {
		if e.earliest <= e.now && (first == nil || e.earliest <= first.due) {
			e.pullLocked()
		} else if first == nil || first.due > e.now {
			return nil
		} else if first.wall() == nil || e.reachedLocked(first) {
			return first
		}
		first = e.ready.peek()
	}
}

func (e *Engine) claimLocked(run *Run) *Run {
	e.ready.remove(run.entry)
	run.entry.Group().countLocked(-1, 0)
	return e.startLocked(run)
}

func (e *Engine) startLocked(run *Run) *Run {
	entry := run.entry
	run.base, run.offset = e.plannedLocked(entry)
	g := entry.Group()
	g.runs = append(g.runs, run)
	g.countLocked(0, +1)
	entry.noteStartLocked()
	entry.state, entry.index = running, int32(len(g.runs)-1)
	entry.flags &^= again
	if entry.flags.has(repeats) {
		entry.flags |= again | held // until its next time is known
		if entry.extra().period > 0 && !entry.flags.has(afterEnd) {
			e.advanceLocked(entry, entry.due)
		}
	}
	return run
}

// runLocked runs a claimed entry, releasing the lock meanwhile.
func (e *Engine) runLocked(run *Run) {
	task, driver := run.entry.task, run.entry.driver()
	body := task
	if driver != nil {
		corrected := run.entry.flags.has(replan)
		run.entry.flags &^= replan
		body = func(context.Context) error { return driver.Run(run, corrected) }
	}
	e.unlock()
	errorhandling.Try(run, body, func(err error) {
		if driver == nil {
			run.Cancel()
			e.mu.Lock()
			if err == nil && run.entry.driver() == nil { // it may have been adopted meanwhile
				e.finishLocked(run, nil)
				return
			}
			driver = run.entry.adoptLocked()
			e.mu.Unlock()
		}
		defer func() { // whatever the handler does
			run.Cancel()
			e.mu.Lock()
			e.finishLocked(run, err)
		}()
		if driver != nil {
			driver.End(run, err)
		} else {
			e.Report(taskname.Of(task).String(), run, err)
		}
	})
}

// Report passes the failure of a run to the engine's handler.
func (e *Engine) Report(name string, run *Run, err error) {
	e.OnError.Report(e.Logger, errorhandling.Failure{Task: name, Planned: run.Planned(), Attempt: 1, Err: err})
}

func (e *Engine) finishLocked(run *Run, err error) {
	entry, g := run.entry, run.entry.Group()
	last := len(g.runs) - 1
	index, released := run.releasedLocked()
	if !released {
		index = entry.index
	}
	moved := g.runs[last]
	if _, ok := moved.releasedLocked(); ok {
		moved.entry.extra().released[moved] = index
	} else {
		moved.entry.index = index
	}
	g.runs[index] = moved
	g.runs[last], g.runs = nil, g.runs[:last]

	g.countLocked(0, -1)
	if len(e.excused) > 0 {
		run.excuseLocked(false)
	}
	if e.completed++; err != nil {
		e.failed++
	}
	if released {
		if delete(entry.extra().released, run); entry.state == draining {
			e.completeLocked(entry)
		}
		return
	}
	entry.noteEndLocked()
	if entry.flags.has(afterEnd) {
		e.readClockLocked()
		e.advanceLocked(entry, e.now)
	}
	if err != nil && entry.driver() == nil && !entry.flags.has(repeats) {
		entry.more().err = err
	}
	e.moveOnLocked(entry)
}
