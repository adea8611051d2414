package engine

import (
	"log/slog"
	"math/bits"
	"runtime"
	"sync/atomic"
	"time"
)

// GroupConfig is fixed when a group is made.
type GroupConfig struct {
	Driver    Driver       // of the entries that [Group.After] adds
	Logger    *slog.Logger // nil means the engine's
	KeepNames bool         // an entry that is done still knows its function's name
}

// Group is a set of entries that can be listed and shut down together.
type Group struct {
	GroupConfig
	Paused  atomic.Bool // its movable entries have no next time; keeping them from running is up to their drivers
	Patient atomic.Bool // none of its runs is ever logged as stuck

	engine *Engine
	parent *Group // nil for the root
	shards []shard
	done   chan struct{}
	quiet  chan struct{} // closed once only excused runs are left

	_ [64]byte // keeps the above, which every add reads, off the counters' cache line

	// The root's counts include its children's.
	queued  int // but see shard.uncounted
	running int
	excused int // runs that have called Shutdown

	index            int  // in Engine.groups
	changed          bool // it is in Engine.changed
	stopped, aborted bool
	stoppedAt        time.Duration
}

func (e *Engine) newGroup(parent *Group, config GroupConfig) *Group {
	shards := 1
	if e.clock.system && e.Capacity == 0 {
		shards = min(4<<bits.Len(uint(runtime.GOMAXPROCS(0)-1)), maxShards) // a power of two
	}
	g := &Group{
		GroupConfig: config, engine: e, parent: parent, shards: make([]shard, shards),
		done: make(chan struct{}), quiet: make(chan struct{}),
	}
	for i := range g.shards {
		s := &g.shards[i]
		s.group, s.home = g, Home{shard: s, driver: config.Driver}
		s.earliest, s.wake, s.shut = never, never, e.Capacity > 0
	}
	return g
}

// NewGroup returns a group that can stop without stopping the engine.
func (e *Engine) NewGroup(config GroupConfig) *Group {
	g := e.newGroup(e.root, config)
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

func (g *Group) pendingLocked() int {
	pending := g.queued
	for _, member := range g.membersLocked() {
		for i := range member.shards {
			s := &member.shards[i]
			s.mu.Lock()
			pending += s.uncounted
			s.mu.Unlock()
		}
	}
	return pending
}

// workersLocked returns the workers that run one of the group's entries.
func (g *Group) workersLocked() (workers []*Worker) {
	for _, w := range g.engine.crew {
		if len(workers) == g.running {
			break
		}
		if w.Run != nil && g.contains(w.Entry()) {
			workers = append(workers, w)
		}
	}
	return workers
}

// busyLocked returns the entries that are out of the queue because of a run: their
// own, or a predecessor's.
func (g *Group) busyLocked() (entries []*Entry) {
	seen := map[*Entry]bool{}
	for _, w := range g.workersLocked() {
		for entry := w.Entry(); entry != nil && !seen[entry]; entry = g.engine.successors[entry] {
			seen[entry] = true
			if !entry.is(queued) { // safe to read: only Engine.mu ends an entry that is tied
				entries = append(entries, entry)
			}
		}
	}
	return entries
}
