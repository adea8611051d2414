package engine

import (
	"math"
	"time"
)

// An Adopter gives its group's plain one-shots a driver when they need one: when
// they are controlled, asked about, or fail. Until then they cost what they do in
// a group without one. It must not call the engine.
type Adopter interface {
	Adopt(*Entry, Past) Driver
	// Watches reports whether one that is about to run needs its driver first.
	Watches() bool
	// Paused reports whether none has a next time for now.
	Paused() bool
	// Done says that the group is done.
	Done()
}

// Past is what has happened to a plain one-shot so far.
type Past struct {
	Task  Task
	Time  Instant // when it is due or, once Began, when it did
	Dated bool    // it is due by the wall clock
	Began bool
	Run   *Run          // if it is running
	Took  time.Duration // if it has returned, which it did without an error
}

// Adopt returns the entry's driver, asking its group for one if it has none.
func (entry *Entry) Adopt() Driver {
	entry.lock()
	defer entry.unlock()
	return entry.adoptLocked()
}

func (entry *Entry) adoptable() bool { return entry.Group().adopt != nil && entry.driver() == nil }

func (entry *Entry) adoptLocked() Driver {
	if entry.adoptable() {
		entry.adoptWith(entry.pastLocked())
	}
	return entry.driver()
}

func (entry *Entry) adoptWith(past Past) {
	entry.more().driver, entry.task = entry.Group().adopt.Adopt(entry, past), nil
}

func (entry *Entry) pastLocked() Past {
	e := entry.engine()
	wall, offset := e.plannedLocked(entry)
	past := Past{Task: entry.task, Dated: entry.wall() != nil, Began: entry.flags.has(began)}
	past.Time = Instant{Wall: wall.Add(offset), Steady: e.clock.epoch.Add(entry.due)}
	if entry.state == running {
		past.Run = e.runs[entry.index]
	} else if past.Began {
		past.Took = time.Duration(entry.index)
	}
	return past
}

// A one-shot that has begun has no more use for due, nor one that has ended for
// index, so they hold its start and its duration.

func (entry *Entry) noteStartLocked() {
	if !entry.adoptable() {
		return
	}
	if entry.Group().adopt.Watches() {
		entry.adoptLocked()
	} else {
		entry.due = entry.engine().clock.elapsed()
		if entry.flags |= began; entry.wall() != nil {
			entry.extra().wall = nil
		}
	}
}

func (entry *Entry) noteEndLocked() {
	if !entry.adoptable() {
		return
	}
	took := entry.engine().clock.elapsed() - entry.due
	if entry.state, entry.index = waiting, int32(took); took > math.MaxInt32 {
		past := entry.pastLocked()
		past.Took = took
		entry.adoptWith(past)
	}
}
