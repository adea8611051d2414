package engine

import (
	"time"

	"github.com/punctual/punctual/internal/clocks"
	"github.com/punctual/punctual/internal/timemath"
)

// A Driver knows what the engine does not: how to run an entry, and when next.
type Driver interface {
	// Run is called, with no lock held, when the entry is due. It need not call
	// the task. To be called again, it gives the entry a new [Plan]; if the entry
	// repeats, it must.
	Run(*Worker)

	// Name returns the name that the user gave the entry, or "". It never changes.
	Name() string
}

// failure wraps the driver of an entry whose last call ended with an error. So
// only entries that fail take memory for one.
type failure struct {
	Driver
	err error
}

// Home holds the fields of an [Entry] that never change. They are kept apart so that
// the executor's plain delays, for which they are all equal, can share one Home and
// take only 32 bytes each. A driver with state of its own embeds a Home beside its Entry.
type Home struct {
	shard  *shard
	order  uint64 // of submission, which decides between entries that are due together
	driver Driver
}

// Driver returns the entry's driver.
func (entry *Entry) Driver() Driver { return entry.home.Load().driver }

// Name returns the name that the user gave the entry, or "".
func (entry *Entry) Name() string { return entry.Driver().Name() }

// Plan is what a driver wants its entry to do next.
type Plan struct {
	clocks.When // if Next is Timed
	Next        Next
	Repeats     bool // a shutdown treats the entry as periodic, and not as a one-shot

	// Dated says that the driver keeps a wall time of its own, and must hear of steps
	// of the wall clock. The engine then calls it at once in two cases:
	//   - the clock was set back by hours, which [Worker.Corrected] says;
	//   - the clock stepped at all while When is a steady time, as the driver's wall
	//     time may now come before When.
	Dated bool
}

// Next is the kind of a [Plan].
type Next uint8

const (
	Timed   Next = iota // call the driver at the plan's time
	Untimed             // keep the entry, but do not call the driver until another plan gives a time
	Final               // complete the entry
)

// dueOf returns the time of a plan on the steady clock, or never if it has none.
func (e *Engine) dueOf(plan Plan) time.Duration {
	switch {
	case plan.Next != Timed:
		return never
	case plan.Wall:
		return timemath.Add(plan.At, -e.Clocks.Anchor.Load().Skew)
	}
	return plan.At
}

// when returns the entry's due time on the clock that it follows.
func (entry *Entry) when() clocks.When {
	if entry.is(onWall) {
		return clocks.When{At: timemath.Add(entry.due, entry.engine().Clocks.Anchor.Load().Skew), Wall: true}
	}
	return clocks.When{At: entry.due}
}

// note copies a plan, and its [Engine.dueOf], into the entry's fields.
func (entry *Entry) note(plan Plan, due time.Duration) {
	f := entry.flags &^ (untimed | onWall | repeats | dated)
	if plan.Next != Timed {
		f |= untimed
	} else if plan.Wall {
		f |= onWall
	}
	if plan.Repeats {
		f |= repeats
	}
	if plan.Dated {
		f |= dated
	} else {
		f &^= corrected
	}
	entry.due, entry.flags = due, f
}

// Plan replaces what the entry does next and, unless body is nil, its body. While a
// worker holds the entry, the plan waits for that call to return or be released.
//
// It returns false if the plan will not be followed: the entry had ended, or its
// group has stopped and cuts it off.
func (entry *Entry) Plan(plan Plan, body Task) (accepted bool) {
	if body == nil && entry.shard().tryPlan(entry, plan, corrected) {
		return true
	}
	e := entry.engine()
	e.mu.Lock()
	defer e.mu.Unlock() // not e.unlock, which calls the logger: the caller may hold its task's lock
	e.dequeueLocked(entry)
	if entry.hasEnded() {
		return false
	}
	if body != nil {
		entry.task = body
	}
	accepted = e.planLocked(entry, plan)
	if !entry.hasWorker() {
		e.now = max(e.now, e.Clocks.Steady())
		e.followUpLocked()
	}
	return accepted
}

// planLocked is Plan for an entry that is not queued and has not ended.
func (e *Engine) planLocked(entry *Entry, plan Plan) (accepted bool) {
	entry.note(plan, e.dueOf(plan))
	switch {
	case plan.Next == Final && entry.hasWorker():
		entry.state = finishing
		return true
	case plan.Next == Final:
		e.completeLocked(entry)
		return true
	case entry.state == finishing:
		entry.state = running
	}
	if entry.cutOffByStop() {
		e.endLocked(entry, shutDown)
		return false
	}
	if entry.state == unqueued {
		e.enqueueLocked(entry)
	}
	return true
}

// Reset moves a queued one-shot to delay from now, and reports whether it did. It is
// for entries whose drivers keep no time of their own.
func (entry *Entry) Reset(delay time.Duration) (moved bool) {
	e := entry.engine()
	plan := Plan{When: clocks.When{At: e.Clocks.In(delay)}}
	if entry.shard().tryPlan(entry, plan, repeats) {
		return true
	}
	e.mu.Lock()
	defer e.unlock()
	if s := e.snapshotLocked(entry); s.stopped || s.flags&repeats != 0 || !e.dequeueLocked(entry) {
		return false
	}
	e.readClockLocked()
	return e.planLocked(entry, plan)
}
