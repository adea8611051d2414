package facade

import (
	"sync"
	"time"

	"github.com/punctual/punctual/internal/engine"
)

// task is the state behind a [Handle], and the driver of its entry in the engine.
// There may be millions, so it holds only what every task needs: with its entry
// it takes 112 bytes. Times are integers; see [clocks.When].
type task struct {
	home engine.Home

	mu          sync.Mutex // guards the rest; taken before the engine's locks
	*definition            // what it shares with others
	progress    *progress  // noProgress until something happens to it

	// span is the period of an interval or a fixed delay, the time of a date, or
	// the time after which a calendar rule gave next.
	span time.Duration
	next time.Duration // the next planned time, before guard and jitter

	kind      kind
	guard     uint8 // seconds added to each of a rule's times
	onWall    bool  // next is on the wall clock
	hasNext   bool
	awaitsEnd bool // of a run, from which its fixed delay counts
	paused    bool
	movable   bool // RescheduleDelay may have moved the entry, so that has the true next time
	edited    bool // since the run under way began
}

// namedTask is a task that has a [Name].
type namedTask struct {
	task
	name string
}

// Name lets the engine find the task by its name.
func (t *namedTask) Name() string { return t.name }

// untouched is the driver that all delays with no options share. Until one runs
// or is controlled, its entry says all that there is to say, so its task is not
// allocated yet.
type untouched struct{ *definition }

// Run is part of engine.Driver.
func (*untouched) Run(w *engine.Worker) { (*Handle)(w.Entry()).task().Run(w) }

func (u *untouched) newTask() *task {
	return &task{definition: u.definition, progress: noProgress, kind: onceAfter, hasNext: true, movable: true}
}

// peek returns the handle's task, or nil if it is untouched.
func (h *Handle) peek() *task {
	switch driver := h.entry().Driver().(type) {
	case *task:
		return driver
	case *namedTask:
		return &driver.task
	}
	return nil
}

// task returns the handle's task, allocating it if need be.
func (h *Handle) task() *task {
	if u, ok := h.entry().Driver().(*untouched); ok {
		t := u.newTask()
		h.entry().Rehome(&t.home, t)
	}
	return h.peek()
}

func (h *Handle) schedule() *Schedule { return h.entry().Group().Driver.(*untouched).schedule }
