package facade

import (
	"sync"
	"time"

	"github.com/punctual/punctual/internal/engine"
)

// task is the state behind a [Handle], and the driver of its entry in the engine.
//
// The task owns its times, its pause and its runs. The entry owns the body, and
// whether the task has ended. The entry's due time is only ever set from view.plan.
//
// There may be millions of tasks, so a task holds only what every one needs, in 112
// bytes. The rest is in its definition and its progress.
type task struct {
	entry engine.Entry
	home  engine.Home

	mu          sync.Mutex // guards the rest; taken before the engine's locks
	*definition            // its options and its rule
	progress    *progress  // nil until needed; see readProgress and editProgress
	position
}

// position is where a task is in its series of planned times, and whether it is paused there.
type position struct {
	// next is the next nominal time, which is before guard and jitter, if the phase is scheduled.
	next time.Duration
	// gap is next minus the time that next was worked out from:
	//   - for an interval or a fixed delay, that is the period;
	//   - for a calendar, next minus gap is the time that the rule was last asked about;
	//   - for a date, next minus gap is the user's date, which StartAt may have put off.
	gap time.Duration

	kind   kind
	phase  phase
	onWall bool // next is on the wall clock, not the steady one
	paused bool // by its handle; see also Schedule.paused
}

// phase says whether a task has a next time. docs/architecture.md draws the transitions.
type phase uint8

const (
	exhausted   phase = iota // no planned time is left
	scheduled                // task.next is the next planned time
	awaitingEnd              // a fixed delay, whose next time counts from the end of a run
	switchedOff              // cron's "-": it has no times, but stays for RunNow
)

// namedTask is a task that has a [Name]. Other tasks save the 16 bytes of a string.
type namedTask struct {
	task
	given string
}

// Name is part of engine.Driver.
func (*task) Name() string { return "" }

// Name is part of engine.Driver.
func (t *namedTask) Name() string { return t.given }

// newTask returns a task that is yet to be defined and submitted.
func (s *Schedule) newTask(name string, body Task) *task {
	if name == "" {
		t := new(task)
		s.group.Init(&t.entry, &t.home, t, body)
		return t
	}
	t := &namedTask{given: name}
	s.group.Init(&t.entry, &t.home, t, body)
	return &t.task
}

// taskOf returns the task that drives an entry of a schedule's group.
func taskOf(entry *engine.Entry) *task {
	if named, ok := entry.Driver().(*namedTask); ok {
		return &named.task
	}
	return entry.Driver().(*task)
}

// name returns the task's [Name], or "".
func (t *task) name() string { return t.entry.Name() }

// label returns the task's name, else its function's.
func (t *task) label() string {
	if name := t.name(); name != "" {
		return name
	}
	return t.function.String()
}
