package engine

import (
	"log/slog"
	"sync/atomic"
	"time"
)

// GroupConfig is fixed when a group is made.
type GroupConfig struct {
	Driver  Driver       // of the entries that [Group.After] adds
	Logger  *slog.Logger // nil means the engine's
	Decides bool         // its drivers plan at the start of every run, so until then Cancel can prevent it
}

// Group is a set of entries that can be listed and shut down together.
type Group struct {
	GroupConfig
	Paused  atomic.Bool // its movable entries have no next time; keeping them from running is up to their drivers
	Patient atomic.Bool // none of its runs is ever logged as stuck

	engine *Engine
	parent *Group // nil for the root
	home   Home   // of the entries that have its driver and need no order
	done   chan struct{}
	quiet  chan struct{} // closed once only excused runs are left

	// The root's counts include its children's.
	queued, running int
	excused         int // runs that have called Shutdown

	names            map[string]*Entry // the latest of each name, until it is done
	wheel            wheel
	wake             time.Duration // when the wheel needs attention
	armedAt          int           // in Engine.armed, unless wake is never
	stopped, aborted bool
	stoppedAt        time.Duration
}

// Before is for indexed.Heap.
func (g *Group) Before(other *Group) bool { return g.wake < other.wake }

// MovedTo is for indexed.Heap.
func (g *Group) MovedTo(index int) { g.armedAt = index }

func (e *Engine) newGroup(config GroupConfig) *Group {
	g := &Group{GroupConfig: config, engine: e, parent: e.root, wake: never, done: make(chan struct{}), quiet: make(chan struct{})}
	g.home, g.names = Home{group: g, driver: config.Driver}, map[string]*Entry{}
	return g
}

// NewGroup returns a group that can stop without stopping the engine.
func (e *Engine) NewGroup(config GroupConfig) *Group {
	g := e.newGroup(config)
	e.mu.Lock()
	defer e.unlock()
	e.groups[g] = true
	if e.root.stopped {
		g.stopLocked(false)
	}
	return g
}

// Lookup returns the entry that has a name and has not ended, or nil.
func (g *Group) Lookup(name string) *Entry {
	g.engine.mu.Lock()
	defer g.engine.mu.Unlock()
	if entry := g.names[name]; entry != nil && !entry.is(ending) {
		return entry
	}
	return nil
}

func (g *Group) countLocked(queued, running int) {
	for ; g != nil; g = g.parent {
		g.queued += queued
		g.running += running
	}
}

func (g *Group) contains(entry *Entry) bool { return g.parent == nil || entry.Group() == g }

func (g *Group) membersLocked() map[*Group]bool {
	if g.parent == nil {
		return g.engine.groups
	}
	return map[*Group]bool{g: true}
}

// queuedLocked returns the queued entries of the group and its children.
func (g *Group) queuedLocked() []*Entry {
	entries := make([]*Entry, 0, g.queued+g.running)
	for member := range g.membersLocked() {
		member.wheel.each(func(entry *Entry) { entries = append(entries, entry) })
	}
	g.engine.ready.each(func(entry *Entry) {
		if g.contains(entry) {
			entries = append(entries, entry)
		}
	})
	return entries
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
			if !entry.is(queued) {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}
