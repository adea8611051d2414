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
	Entry *Entry
	Due   clocks.When // if HasTime

	state    state
	flags    flags
	stopped  bool              // the entry's group has stopped
	sortKey  time.Duration     // Due on the steady clock; never without HasTime
	function taskname.Function // of its body; zero once the entry is done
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
	s := Snapshot{Entry: entry, state: entry.state, flags: entry.flags, stopped: entry.Group().stopped, sortKey: never}
	s.function = taskname.Of(entry.task)
	if s.HasTime() {
		s.Due, s.sortKey = entry.when(), entry.due
	}
	return s
}

// HasTime reports whether the entry is to get a worker at a known time.
func (s Snapshot) HasTime() bool { return s.state < finishing && s.flags&untimed == 0 }

// HasEnded reports whether the entry takes no new plan.
func (s Snapshot) HasEnded() bool { return s.state >= closing }

// Name returns the task's name, else its function's.
func (s Snapshot) Name() string { return nameOr(s.Entry, s.function) }

func nameOr(entry *Entry, function taskname.Function) string {
	if name := entry.Name(); name != "" {
		return name
	}
	return function.String()
}

// Prevented returns ErrCanceled, ErrShutdown or ErrRejected if that has kept a run from starting.
func (s Snapshot) Prevented() error {
	switch s.flags & preventedBy {
	case canceled:
		return ErrCanceled
	case shutDown:
		return ErrShutdown
	case rejected:
		return s.Entry.engine().errFull()
	}
	return nil
}

// Closed says why the entry takes no new work, or returns nil if it does.
func (entry *Entry) Closed() error {
	if entry.shard().holdsOpen(entry) { // the usual case, which needs no Engine.mu
		return nil
	}
	switch s := entry.Snapshot(); {
	case s.stopped:
		return errRefused
	case s.flags&preventedBy == canceled:
		return fmt.Errorf("%w: %w", ErrEnded, ErrCanceled)
	case s.HasEnded():
		return ErrEnded
	}
	return nil
}

// Time returns when the entry is next due by the wall clock, or zero.
func (s Snapshot) Time() time.Time {
	if !s.HasTime() {
		return time.Time{}
	}
	return s.Entry.engine().Clocks.Now().Time(s.Due)
}

// Compare orders entries by when they run. Those with no next time come last.
func (s Snapshot) Compare(other Snapshot) int {
	if s.sortKey != other.sortKey {
		return cmp.Compare(s.sortKey, other.sortKey)
	}
	return cmp.Compare(s.Entry.order(), other.Entry.order())
}

// Each visits the group's entries that have not ended, in no order and with no lock held.
func (g *Group) Each(visit func(Snapshot)) {
	e := g.engine
	e.mu.Lock()
	entries := append(g.queuedLocked(func(*Entry) bool { return true }), g.outOfQueueLocked()...)
	e.mu.Unlock()
	var snapshots []Snapshot
	for chunk := range slices.Chunk(entries, 256) { // workers can take the lock between chunks
		snapshots = snapshots[:0]
		e.mu.Lock()
		for _, entry := range chunk {
			snapshots = append(snapshots, e.snapshotLocked(entry))
		}
		e.mu.Unlock()
		for _, s := range snapshots {
			if !s.HasEnded() {
				visit(s)
			}
		}
	}
}
