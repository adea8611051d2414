package engine

import (
	"time"

	"github.com/punctual/punctual/internal/taskname"
)

// An Adopter gives its group's plain entries a driver when they need one: when
// they fail or miss a run, and when it asks. Until then they cost little more than
// in a group without one. It must not call the engine.
type Adopter interface {
	Adopt(*Entry, Past) Driver
	// Starting hears that one is about to run, and says if it needs its driver first.
	Starting(repeats bool) (adopt bool)
	// Paused reports whether none has a next time for now.
	Paused() bool
	// Done says that the group is done.
	Done()
}

// Past is what has happened to a plain entry so far. No run of it has failed.
type Past struct {
	Task     Task // nil once it is done
	Function taskname.Function
	Interval
	Next When // if it is to run again, and that time is known

	Run   *Run // if it is running,
	Began Instant

	Runs      int // that have ended
	LastBegan Instant
	LastTook  time.Duration
}

// Adopt returns the entry's driver, asking its group for one if it has none.
func (entry *Entry) Adopt() Driver {
	entry.lock()
	defer entry.unlock()
	return entry.adoptLocked()
}

// Peek is Adopt for reading only: an entry that is plain stays so.
func (entry *Entry) Peek() Driver {
	entry.lock()
	defer entry.unlock()
	if entry.adoptable() {
		return entry.Group().adopt.Adopt(entry, entry.pastLocked())
	}
	return entry.driver()
}

func (entry *Entry) adoptable() bool { return entry.Group().adopt != nil && entry.driver() == nil }

// heldBack reports whether the entry has no time at which to run.
func (entry *Entry) heldBack() bool {
	return entry.flags.has(held) || entry.adoptable() && entry.Group().adopt.Paused()
}

func (entry *Entry) hasNext() bool { return entry.flags.has(again) && !entry.heldBack() }

func (entry *Entry) adoptLocked() Driver {
	if entry.adoptable() {
		driver := entry.Group().adopt.Adopt(entry, entry.pastLocked())
		x := entry.more()
		x.driver, x.period, x.record, entry.task = driver, 0, nil, nil
		entry.flags &^= afterEnd
	}
	return entry.driver()
}

func (entry *Entry) pastLocked() Past {
	e, r := entry.engine(), entry.recordLocked()
	past := Past{Task: entry.task, Function: r.function, Runs: r.runs}
	if entry.task != nil {
		past.Function = taskname.Of(entry.task)
	}
	if x := entry.extra(); x != nil {
		past.Interval = Interval{x.period, entry.flags.has(afterEnd), entry.flags.has(ownDelay)}
	}
	if past.Next.Time = e.clock.epoch.Add(entry.due); entry.wall() != nil {
		past.Next = When{*entry.wall(), true}
	}
	if entry.state == running {
		past.Run, past.Began = entry.holderLocked(), e.instant(r.began)
	}
	if r.runs > 0 {
		past.LastBegan, past.LastTook = e.instant(r.lastBegan), r.lastTook
	}
	return past
}

// needsDriverLocked reports whether a plain entry that starts now is a case for one.
func (entry *Entry) needsDriverLocked(now time.Duration) bool {
	repeats := entry.flags.has(repeats)
	return entry.Group().adopt.Starting(repeats) ||
		repeats && !entry.flags.has(afterEnd) && now-entry.due >= entry.extra().period
}
