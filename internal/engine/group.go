package engine

import (
	"cmp"
	"runtime"
	"slices"
	"time"
)

// Group is a set of entries that can be listed and shut down together.
type Group struct {
	engine *Engine
	parent *Group // nil for the root
	adopt  Adopter
	shards []shard
	done   chan struct{}
	quiet  chan struct{} // closed once only excused runs are left

	_ [64]byte // keeps the above, which every add reads, off the counters' cache line

	// The root's counts include its children's.
	queued  int // but see shard.quick
	running int
	excused int // runs that have called Shutdown

	runs             []*Run // its own
	index            int    // in Engine.groups
	changed          bool   // it is in Engine.changed
	stopped, aborted bool
	stoppedAt        time.Duration
}

func (e *Engine) newGroup(parent *Group, adopt Adopter) *Group {
	shards := 1
	if e.clock.precise && e.Capacity == 0 {
		shards = min(8*runtime.GOMAXPROCS(0), maxShards)
	}
	g := &Group{
		engine: e, parent: parent, adopt: adopt, shards: make([]shard, shards),
		done: make(chan struct{}), quiet: make(chan struct{}),
	}
	for i := range g.shards {
		s := &g.shards[i]
		s.group, s.home.shard, s.earliest, s.wake, s.shut = g, s, never, never, e.Capacity > 0
	}
	return g
}

// NewGroup returns a group that can stop without stopping the engine.
func (e *Engine) NewGroup(adopt Adopter) *Group {
	g := e.newGroup(e.root, adopt)
	e.mu.Lock()
	defer e.unlock()
	g.index, e.groups = len(e.groups), append(e.groups, g)
	if e.root.stopped {
		g.stopLocked(false)
	}
	return g
}

// leaveLocked makes the engine forget an empty group.
func (g *Group) leaveLocked() {
	e := g.engine
	for i := range g.shards {
		s := &g.shards[i]
		s.mu.Lock()
		e.boundLocked(s, never, never)
		s.mu.Unlock()
	}
	last := len(e.groups) - 1
	e.groups[g.index], e.groups[last].index = e.groups[last], g.index
	e.groups[last], e.groups = nil, e.groups[:last]
}

func (g *Group) countLocked(queued, running int) {
	for ; g != nil; g = g.parent {
		g.queued += queued
		g.running += running
		if g.stopped {
			g.noteChangeLocked()
		}
	}
}

func (g *Group) contains(entry *Entry) bool { return g.parent == nil || entry.Group() == g }

func (g *Group) membersLocked() []*Group {
	if g.parent == nil {
		return g.engine.groups
	}
	return []*Group{g}
}

func (g *Group) runsLocked() (runs []*Run) {
	for _, member := range g.membersLocked() {
		runs = append(runs, member.runs...)
	}
	return runs
}

// Busy returns the entries that have a run under way or wait for one that has.
func (g *Group) Busy() []*Entry {
	g.engine.mu.Lock()
	defer g.engine.mu.Unlock()
	return g.busyLocked(true)
}

// busyLocked is Busy. An entry whose runs are released may be queued as well.
func (g *Group) busyLocked(withQueued bool) (entries []*Entry) {
	seen := map[*Entry]bool{}
	for _, run := range g.runsLocked() {
		for entry := run.entry; entry != nil && !seen[entry]; entry = g.engine.successors[entry] {
			if seen[entry] = true; withQueued || entry.state != queued {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

// List returns the entries that are not done, soonest first.
func (g *Group) List() []*Entry {
	type key struct {
		due   time.Duration
		order uint64
		entry *Entry
	}
	e := g.engine
	e.mu.Lock()
	e.readClockLocked()
	entries, busy := g.queuedLocked(nil), g.busyLocked(false)
	keys := make([]key, 0, len(entries)+len(busy))
	for _, entry := range busy {
		due := never
		if entry.hasNext() {
			due = entry.due
		}
		keys = append(keys, key{due, entry.order(), entry})
	}
	e.unlock()
	for chunk := range slices.Chunk(entries, cascadeStep) { // so that workers get their turn
		e.mu.Lock()
		for _, entry := range chunk {
			keys = append(keys, key{entry.due, entry.order(), entry})
		}
		e.mu.Unlock()
	}
	slices.SortFunc(keys, func(a, b key) int { return cmp.Or(cmp.Compare(a.due, b.due), cmp.Compare(a.order, b.order)) })
	entries = entries[:0]
	for _, k := range keys {
		entries = append(entries, k.entry)
	}
	return entries
}
