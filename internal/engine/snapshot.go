package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/punctual/punctual/internal/clocks"
	"github.com/punctual/punctual/internal/taskname"
)

// Snapshot is an entry at one instant.
type Snapshot struct {
	Entry   *Entry
	Next    clocks.When // if HasNext
	HasNext bool

	flags    Flags
	stopped  bool          // its group has
	due      time.Duration // on the steady clock; never without HasNext
	function taskname.Function
}

// Snapshot describes the entry.
func (entry *Entry) Snapshot() Snapshot {
	e := entry.engine()
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.snapshotLocked(entry)
}

func (e *Engine) snapshotLocked(entry *Entry) Snapshot {
	entry.shard().mu.Lock()
	defer entry.shard().mu.Unlock()
	s := Snapshot{Entry: entry, flags: entry.flags, stopped: entry.Group().stopped, due: never, function: taskname.Function(entry.due)}
	if !entry.is(done) {
		s.function = taskname.Of(entry.task)
	}
	if !entry.is(Final) && !entry.heldBack() {
		s.Next, s.HasNext, s.due = e.plannedLocked(entry), true, e.steadyDue(entry)
	}
	return s
}

// heldBack reports whether the entry has no time at which to run.
func (entry *Entry) heldBack() bool {
	return entry.is(Held) || entry.is(Movable) && entry.Group().Paused.Load()
}

// Name returns the task's name, else its function's.
func (s Snapshot) Name() string { return s.Entry.nameOr(s.function) }

// Movable reports whether the entry's plan was [Movable].
func (s Snapshot) Movable() bool { return s.flags&Movable != 0 }

// Prevented returns ErrCanceled or ErrShutdown if either has kept a run from starting.
func (s Snapshot) Prevented() error {
	switch {
	case s.flags&canceled != 0:
		return ErrCanceled
	case s.flags&terminated != 0:
		return ErrShutdown
	}
	return nil
}

// Closed says why the entry takes no new work, or returns nil if it does.
func (s Snapshot) Closed() error {
	switch {
	case s.stopped:
		return errRefused
	case s.flags&canceled != 0:
		return fmt.Errorf("%w: %w", ErrEnded, ErrCanceled)
	case s.flags&ending != 0:
		return ErrEnded
	}
	return nil
}

// Time returns when the entry is next due by the wall clock, or zero.
func (s Snapshot) Time() time.Time {
	if !s.HasNext {
		return time.Time{}
	}
	return s.Entry.engine().Clocks.Now().Time(s.Next)
}

// Compare orders entries by when they run. Those with no next time come last.
func (s Snapshot) Compare(other Snapshot) int {
	if s.due != other.due {
		return cmp.Compare(s.due, other.due)
	}
	return cmp.Compare(s.Entry.order(), other.Entry.order())
}

// Each visits the group's entries that have not ended, in no order and with no lock held.
func (g *Group) Each(visit func(Snapshot)) {
	e := g.engine
	e.mu.Lock()
	entries := append(g.queuedLocked(func(*Entry) bool { return true }), g.busyLocked()...)
	e.mu.Unlock()
	var snapshots []Snapshot
	for chunk := range slices.Chunk(entries, cascadeStep) { // so that workers get their turn
		snapshots = snapshots[:0]
		e.mu.Lock()
		for _, entry := range chunk {
			snapshots = append(snapshots, e.snapshotLocked(entry))
		}
		e.mu.Unlock()
		for _, s := range snapshots {
			if s.flags&ending == 0 {
				visit(s)
			}
		}
	}
}
