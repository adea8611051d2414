package engine

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/internal/event"
)

// Packages executor and facade export and document the first four.
var (
	ErrRejected = errors.New("task rejected")
	ErrShutdown = errors.New("executor is shut down")
	ErrCanceled = event.ErrCanceled
	ErrEnded    = event.ErrEnded

	ErrNameTaken = errors.New("a task has that name")
	errRefused   = fmt.Errorf("%w: %w", ErrRejected, ErrShutdown)
)

// Task is the body of a task.
type Task = func(context.Context) error

// Entry is a scheduled task and its future. There may be millions, so it has only
// the fields that change, in 32 bytes. The rest are in its [Home].
type Entry struct {
	task  Task // nil once the entry is done
	home  atomic.Pointer[Home]
	due   time.Duration // when it next needs a worker, on the steady clock
	index int32         // its position in whatever has it: a bucket, the ready queue or Engine.crew
	place place         // its bucket, if it is parked
	state state
	flags flags
}

// state is how far an entry has come. docs/architecture.md draws the transitions.
type state uint8

const (
	unqueued  state = iota // new, or out of the queue while the holder of Engine.mu changes it
	following              // accepted, but waiting until an older entry of its name is done
	queued                 // in a wheel or the ready queue
	running                // held by a worker, and to be queued again afterwards
	finishing              // held by a worker for its last call, unless a new plan comes in time

	// In these the entry has ended: it takes no new plan.
	closing  // still held by a worker
	draining // no worker holds it, but calls that were released have yet to return
	done
)

type flags uint8

const (
	// These come from the entry's latest [Plan].
	untimed flags = 1 << iota // it has no time
	onWall                    // due must move when the wall clock steps
	repeats                   // see Plan.Repeats
	dated                     // see Plan.Dated

	corrected // it is dated, and the wall clock was set far back since its driver was last called
	tracked   // it has a name, a waiter or a released call. Those are kept in maps under Engine.mu.
)

// The top two bits of flags say what kept a planned run from starting, if anything did.
const (
	canceled flags = (iota + 1) << 6
	shutDown
	rejected

	preventedBy = canceled | shutDown | rejected
)

func (entry *Entry) is(some flags) bool { return entry.flags&some != 0 }
func (entry *Entry) hasEnded() bool     { return entry.state >= closing }
func (entry *Entry) hasWorker() bool    { return running <= entry.state && entry.state <= closing }
func (entry *Entry) order() uint64      { return entry.home.Load().order }
func (entry *Entry) shard() *shard      { return entry.home.Load().shard }
func (entry *Entry) engine() *Engine    { return entry.Group().engine }

// Group returns the group that the entry was added to.
func (entry *Entry) Group() *Group { return entry.shard().group }

// Cancel lets no further run start, and reports whether that prevented one.
// With interrupt, it also cancels the context of the call that holds the entry.
func (entry *Entry) Cancel(interrupt bool) (prevented bool) {
	if entry.shard().tryCancel(entry) {
		return true
	}
	e := entry.engine()
	e.mu.Lock()
	defer e.unlock()
	prevented = e.endLocked(entry, canceled)
	if interrupt && entry.hasWorker() {
		e.crew[entry.index].Call.Cancel()
	}
	return prevented
}

// endLocked ends an entry in any state. If it had a run planned, cause is noted as
// what prevented that, and the result is true.
func (e *Engine) endLocked(entry *Entry, cause flags) (prevented bool) {
	e.dequeueLocked(entry)
	if entry.hasEnded() {
		return false
	}
	prevented = entry.state != finishing
	if prevented {
		entry.flags |= cause
	}
	if entry.hasWorker() {
		entry.state = closing
	} else {
		e.completeLocked(entry)
	}
	return prevented
}

// completeLocked is for an entry that is not queued, has no worker and will not run
// again. It is done at once, or else when its last released call returns.
func (e *Engine) completeLocked(entry *Entry) {
	if !entry.is(tracked) {
		entry.retire()
		return
	}
	if e.released[entry] > 0 {
		entry.state = draining
		return
	}
	entry.retire()
	if waiter := e.waiters[entry]; waiter != nil {
		delete(e.waiters, entry)
		e.close(waiter)
	}
	entry.Group().giveUpNameLocked(entry)
}

// retire makes the entry done, and lets the collector have its body.
func (entry *Entry) retire() { entry.state, entry.task = done, nil }

// Done returns a channel that is closed once no run goes on and none will start.
func (entry *Entry) Done() <-chan struct{} {
	e, s := entry.engine(), entry.shard()
	e.mu.Lock()
	defer e.mu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	if entry.state == done {
		return closed
	}
	if e.waiters[entry] == nil {
		e.waiters[entry] = make(chan struct{})
		entry.flags |= tracked
	}
	return e.waiters[entry]
}

var closed = func() chan struct{} { c := make(chan struct{}); close(c); return c }()

// Wait returns once the entry is done: what prevented a run, or else the
// [Worker.Outcome] of its last call. If ctx ends first, it returns the context's error.
func (entry *Entry) Wait(ctx context.Context) error {
	if err := await(ctx, entry.engine().Clocks, entry.Done(), never); err != nil {
		return err
	}
	if err := entry.Snapshot().Prevented(); err != nil {
		return err
	}
	if failed, ok := entry.Driver().(failure); ok {
		return failed.err
	}
	return nil
}
