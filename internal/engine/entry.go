package engine

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/internal/taskname"
)

// Packages executor and facade export and document the first four.
var (
	ErrRejected = errors.New("task rejected")
	ErrShutdown = errors.New("executor is shut down")
	ErrCanceled = errors.New("task canceled")
	ErrEnded    = errors.New("task has ended")

	ErrNameTaken = errors.New("a task has that name")
	errRefused   = fmt.Errorf("%w: %w", ErrRejected, ErrShutdown)
)

// Task is the body of a task.
type Task = func(context.Context) error

// Entry is a scheduled task and its future. It takes 32 bytes, half a cache line,
// and the fields that do not fit are in its [Home].
//
// An entry that is done has no use for task and due. So task then returns its
// error, if it has one, and due is the taskname.Function of its body, or zero.
type Entry struct {
	task  Task
	home  atomic.Pointer[Home]
	due   time.Duration // on the steady clock; but on the wall clock if onWall and not queued
	index int32         // in its bucket, in the ready queue, or of its worker in Engine.crew
	place place         // its bucket, if it is parked
	flags Flags
}

// Flags are an entry's state. The low ones come from its [Plan].
type Flags uint16

const (
	// An entry is in at most one of these. In none, it waits to be submitted, or
	// for its predecessor.
	queued   Flags = (planned + 1) << iota // in a wheel or the ready queue
	running                                // held by a worker
	draining                               // ended, but released runs go on
	done

	onWall     // it is due at a time on the wall clock
	replan     // the wall clock was set far back since it was planned
	tracked    // it has a name, waiters or released runs, so completing it needs Engine.mu
	ending     // nothing can revive it
	canceled   // its outcome is ErrCanceled
	terminated // its outcome is ErrShutdown

	states = queued | running | draining | done
)

func (entry *Entry) is(some Flags) bool { return entry.flags&some != 0 }
func (entry *Entry) become(state Flags) { entry.flags = entry.flags&^states | state }
func (entry *Entry) order() uint64      { return entry.home.Load().order }
func (entry *Entry) shard() *shard      { return entry.home.Load().shard }
func (entry *Entry) engine() *Engine    { return entry.Group().engine }

// Group returns the group that the entry was added to.
func (entry *Entry) Group() *Group { return entry.shard().group }

// lock takes both locks, which makes an entry safe to look at wherever it is.
func (entry *Entry) lock() {
	entry.engine().mu.Lock()
	entry.shard().mu.Lock()
}

func (entry *Entry) unlock() {
	entry.shard().mu.Unlock()
	entry.engine().mu.Unlock()
}

// Cancel lets no further run start, and reports whether that prevented one.
// With interrupt, it also cancels the context of the run that holds the entry.
func (entry *Entry) Cancel(interrupt bool) (prevented bool) {
	if entry.shard().tryCancel(entry) {
		return true
	}
	e := entry.engine()
	e.mu.Lock()
	defer e.unlock()
	e.changeLocked(entry, func() { prevented = entry.end(canceled) })
	if interrupt && entry.is(running) {
		e.crew[entry.index].Run.Cancel()
	}
	return prevented
}

// end lets no further run start. If that prevents one, it returns true and the
// entry gets the outcome.
func (entry *Entry) end(outcome Flags) (prevented bool) {
	prevented = !entry.is(Final)
	entry.flags |= Final | ending
	if prevented {
		entry.flags |= outcome
	}
	return prevented
}

// moveOnLocked queues an entry that is neither queued nor running. If no run is
// wanted, it completes the entry with err.
func (e *Engine) moveOnLocked(entry *Entry, err error) {
	entry.become(0)
	if entry.flags&(replan|Held) == replan {
		entry.due, entry.flags = e.now, entry.flags&^onWall
	}
	if g := entry.Group(); g.stopped && !entry.is(Final) && !g.outlivesStop(entry) {
		entry.flags |= Final | terminated
	}
	if entry.is(Final) {
		e.completeLocked(entry, err)
	} else {
		e.enqueueLocked(entry)
	}
}

// retire makes the entry done, and lets go of its body.
func (entry *Entry) retire(err error) {
	entry.become(done | Final | ending)
	entry.due = 0
	if entry.Group().KeepsNames {
		entry.due = time.Duration(taskname.Of(entry.task))
	}
	entry.task = nil
	if err != nil {
		entry.task = func(context.Context) error { return err }
	}
}

func (e *Engine) completeLocked(entry *Entry, err error) {
	if entry.is(tracked) && e.released[entry] > 0 {
		entry.become(draining | Final | ending)
		return
	}
	entry.retire(err)
	if !entry.is(tracked) {
		return
	}
	if name, names := entry.Name(), entry.Group().names; names[name] == entry {
		delete(names, name)
	}
	if waiter := e.waiters[entry]; waiter != nil {
		delete(e.waiters, entry)
		e.close(waiter)
	}
	if successor := e.successors[entry]; successor != nil {
		delete(e.successors, entry)
		entry.Group().names[entry.Name()] = successor
		e.moveOnLocked(successor, nil)
	}
}

// Done returns a channel that is closed once no run goes on and none will start.
func (entry *Entry) Done() <-chan struct{} {
	e := entry.engine()
	entry.lock()
	defer entry.unlock()
	if entry.is(done) {
		return closed
	}
	if e.waiters[entry] == nil {
		e.waiters[entry] = make(chan struct{})
		entry.flags |= tracked
	}
	return e.waiters[entry]
}

var closed = func() chan struct{} { c := make(chan struct{}); close(c); return c }()

// Wait returns the entry's outcome, or the context's error if that ends first.
func (entry *Entry) Wait(ctx context.Context) error {
	if err := await(ctx, entry.engine().Clocks, entry.Done(), never); err != nil {
		return err
	}
	if err := entry.Snapshot().Prevented(); err != nil || entry.task == nil {
		return err
	}
	return entry.task(ctx)
}
