package engine

import (
	"context"
	"errors"
	"time"
	"unsafe"

	"github.com/punctual/punctual/internal/simtime"
	"github.com/punctual/punctual/internal/taskname"
)

// Packages executor and facade export and document these.
var (
	ErrRejected = errors.New("task rejected")
	ErrShutdown = errors.New("executor is shut down")
	ErrCanceled = errors.New("task canceled")
	ErrEnded    = errors.New("task has ended")
)

// Task is the body of a task.
type Task = func(context.Context) error

// Entry is a scheduled task and its future. It is at most 32 bytes, half a cache
// line: whatever a plain one-shot can do without is in its home. See recordLocked
// for other uses of due and index.
type Entry struct {
	task  Task
	where unsafe.Pointer // see home
	due   time.Duration  // on the monotonic clock; while running, of the next run
	index int32          // in its bucket, in the ready queue or in Group.runs
	level int8           // in the wheel; guarded by the shard's lock
	state state
	flags flags
}

const unparked = -1

type state uint8

const (
	waiting  state = iota // to be submitted, or for a predecessor
	queued                // in a wheel or the ready queue
	running               // held by the run at index
	draining              // ended, but released runs go on
	done
)

type flags uint16

const (
	again      flags = 1 << iota // another run is wanted
	held                         // at no time that is known yet
	repeats                      // shutdown treats it as periodic
	afterEnd                     // period counts from the end of a run
	ownDelay                     // see Interval
	replan                       // the wall clock was corrected since it was planned
	began                        // it started to run with no extra; see recordLocked
	ending                       // nothing can revive it
	canceled                     // its outcome is ErrCanceled
	terminated                   // its outcome is ErrShutdown
)

func (f flags) has(some flags) bool { return f&some != 0 }

func (f *flags) set(some flags, on bool) {
	if *f &^= some; on {
		*f |= some
	}
}

// A Driver runs an entry in place of a task and says when it is next due.
type Driver interface {
	// Run is the body. Like End, it is called with no lock held. With replan, the
	// wall clock was set back: the entry may not be due, and its calendar times
	// are to be planned again.
	Run(run *Run, replan bool) error
	// End hears how Run ended. By now one of the two has called Entry.Plan.
	End(*Run, error)
	// Name names the task in errors.
	Name() string
	// Done says that the entry has completed. It must not call the engine.
	Done()
}

// lock takes both locks, which makes an entry safe to read wherever it is.
func (entry *Entry) lock() {
	entry.engine().mu.Lock()
	entry.shard().mu.Lock()
}

func (entry *Entry) unlock() {
	entry.shard().mu.Unlock()
	entry.engine().mu.Unlock()
}

// Cancel lets no further run start, and reports whether that prevented one.
// With interrupt, it also cancels the contexts of the entry's runs.
func (entry *Entry) Cancel(interrupt bool) bool {
	if entry.cancelParked() {
		return true
	}
	e := entry.engine()
	e.mu.Lock()
	defer e.unlock()
	prevented := e.endLocked(entry, canceled)
	if interrupt && entry.state == running {
		entry.holderLocked().Cancel()
	}
	if interrupt && entry.extra() != nil {
		for run := range entry.extra().released {
			run.Cancel()
		}
	}
	return prevented
}

// endLocked lets no further run start. If that prevents one, it returns true
// and the entry gets the outcome.
func (e *Engine) endLocked(entry *Entry, outcome flags) bool {
	wasQueued := e.dequeueLocked(entry)
	prevented := entry.flags.has(again)
	if entry.flags = entry.flags&^again | ending; prevented {
		entry.flags |= outcome
	}
	if wasQueued {
		e.completeLocked(entry)
	}
	return prevented
}

// moveOnLocked queues an entry that is neither queued nor running, or completes it.
func (e *Engine) moveOnLocked(entry *Entry) {
	entry.state = waiting
	if entry.flags&(replan|held) == replan {
		entry.due = e.now
	}
	if g := entry.Group(); g.stopped && entry.flags.has(again) && !g.outlivesStop(entry) {
		entry.flags = entry.flags&^again | terminated
	}
	if entry.flags.has(again) {
		e.enqueueLocked(entry)
	} else {
		e.completeLocked(entry)
	}
}

func (e *Engine) completeLocked(entry *Entry) {
	entry.state = done
	entry.dropTask()
	entry.flags = entry.flags&^again | ending
	x := entry.extra()
	if x == nil {
		return
	}
	if len(x.released) > 0 {
		entry.state = draining
		return
	}
	if x.driver != nil {
		x.driver.Done()
	}
	if x.done != nil {
		e.clock.close(x.done)
	}
	if successor := e.successors[entry]; successor != nil {
		delete(e.successors, entry)
		e.moveOnLocked(successor)
	}
}

var closed = func() chan struct{} { c := make(chan struct{}); close(c); return c }()

// Done returns a channel that is closed once no run goes on and none will start.
func (entry *Entry) Done() <-chan struct{} {
	entry.lock()
	defer entry.unlock()
	if entry.state == done {
		return closed
	}
	x := entry.more()
	if x.done == nil {
		x.done = make(chan struct{})
	}
	return x.done
}

// Wait returns the entry's outcome, or the context's error if that ends first.
func (entry *Entry) Wait(ctx context.Context) error {
	if err := entry.engine().clock.await(ctx, entry.Done()); err != nil {
		return err
	}
	entry.lock()
	defer entry.unlock()
	if err := entry.flags.prevented(); err != nil || entry.extra() == nil {
		return err
	}
	return entry.extra().err
}

// Prevented returns ErrCanceled or ErrShutdown if either has kept a run from starting.
func (entry *Entry) Prevented() error {
	entry.lock()
	defer entry.unlock()
	return entry.flags.prevented()
}

func (f flags) prevented() error {
	switch {
	case f.has(canceled):
		return ErrCanceled
	case f.has(terminated):
		return ErrShutdown
	}
	return nil
}

// Snapshot is an entry at one instant.
type Snapshot struct {
	Driver  Driver
	Task    Task      // if it has no driver and is not done
	Next    time.Time // by the wall clock; zero if none is known
	Repeats bool
	Running bool // a run holds it
	Ending  bool // no further run will start
}

// Snapshot describes the entry.
func (entry *Entry) Snapshot() Snapshot {
	e := entry.engine()
	e.mu.Lock()
	defer e.mu.Unlock()
	return entry.snapshotLocked()
}

// Next returns when the entry is next due by the wall clock, or zero.
func (entry *Entry) Next() time.Time {
	e := entry.engine()
	e.mu.Lock()
	defer e.unlock()
	e.readClockLocked()
	return entry.snapshotLocked().Next
}

func (entry *Entry) snapshotLocked() Snapshot {
	entry.shard().mu.Lock()
	defer entry.shard().mu.Unlock()
	s := Snapshot{Driver: entry.driver(), Task: entry.task, Running: entry.state == running}
	s.Repeats, s.Ending = entry.flags.has(repeats), entry.flags.has(ending)
	if entry.hasNext() {
		base, offset := entry.engine().plannedLocked(entry)
		s.Next = base.Add(offset)
	}
	return s
}

// Name returns the task's name, else its function's.
func (s Snapshot) Name() string {
	if s.Driver != nil {
		return s.Driver.Name()
	}
	return taskname.Of(s.Task).String()
}

// advanceLocked sets the time of a periodic entry's next run.
func (e *Engine) advanceLocked(entry *Entry, from time.Duration) {
	entry.due = simtime.Add(from, entry.extra().period)
	entry.flags &^= held
}
