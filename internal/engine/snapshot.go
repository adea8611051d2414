package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/punctual/punctual/internal/taskname"
)

// Snapshot is an entry at one instant.
type Snapshot struct {
	Entry   *Entry
	Next    When // if HasNext
	HasNext bool
	Movable bool
	Ending  bool // no further run will start

	due      time.Duration // on the steady clock; never without HasNext
	order    uint64
	task     Task              // nil once the entry is done,
	function taskname.Function // when this is what it was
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
	s := Snapshot{Entry: entry, Movable: entry.is(Movable), Ending: entry.is(ending), due: never, order: entry.order()}
	if entry.is(done) {
		s.function = taskname.Function(entry.due)
		return s
	}
	s.task = entry.task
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
func (s Snapshot) Name() string {
	if s.task == nil && s.Entry.Name() == "" {
		return s.function.String()
	}
	return s.Entry.NameOr(s.task)
}

// Time returns when the entry is next due by the wall clock, or zero.
func (s Snapshot) Time() time.Time {
	if !s.HasNext {
		return time.Time{}
	}
	return s.Entry.engine().Now().Time(s.Next)
}

// Compare orders entries by when they run. Those with no next time come last.
func (s Snapshot) Compare(other Snapshot) int {
	return cmp.Or(cmp.Compare(s.due, other.due), cmp.Compare(s.order, other.order))
}

// Each visits the group's entries that have not ended, in no order and with no lock held.
func (g *Group) Each(visit func(Snapshot)) {
	e := g.engine
	e.mu.Lock()
	entries := append(g.queuedLocked(nil), g.busyLocked()...)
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
			if !s.Ending {
				visit(s)
			}
		}
	}
}
