package engine

import (
	"log/slog"
	"maps"
	"math/bits"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/internal/goroutine"
)

// GroupConfig is fixed when a group is made.
type GroupConfig struct {
	Driver Driver       // of the entries that [Group.After] adds
	Logger *slog.Logger // nil means the engine's

	// DriversBegin says that its drivers call [Worker.Begin] before they call a task.
	// Until then Cancel can still prevent the run, though a worker has the entry.
	DriversBegin bool
}

// Group is a set of entries that can be listed and shut down together.
type Group struct {
	GroupConfig
	Patient atomic.Bool // none of its runs is ever logged as stuck

	engine    *Engine
	parent    *Group      // nil for the root
	shards    []shard     // their number is a power of two
	contended atomic.Bool // an add has had to wait, so from then on each processor keeps to a shard
	done      chan struct{}
	quiet     chan struct{} // done for a task that calls Shutdown: closed once only excused calls are left

	_ [64]byte // keeps the above, which every add reads, off the counts' cache line

	// The root's counts include its children's. See also shard.uncounted.
	queued, running int
	excused         int // calls that are inside Shutdown, which must not wait for them

	names     map[string]*Entry // who has each name, until that entry is done
	followers map[string]*Entry // who gets the name next; see the state following

	stopped, aborted bool
	stoppedAt        time.Duration
}

func (e *Engine) newGroup(config GroupConfig) *Group {
	g := &Group{GroupConfig: config, engine: e, parent: e.root, done: make(chan struct{}), quiet: make(chan struct{})}
	g.names, g.followers = map[string]*Entry{}, map[string]*Entry{}
	shards := 1
	if e.Clocks.System && e.Capacity == 0 {
		shards = min(4<<bits.Len(uint(runtime.GOMAXPROCS(0)-1)), maxShards)
	}
	g.shards = make([]shard, shards)
	for i := range g.shards {
		s := &g.shards[i]
		s.group, s.home = g, Home{shard: s, driver: config.Driver}
		s.earliest, s.wake, s.shut = never, never, e.Capacity > 0
	}
	return g
}

// ownShard returns the shard for a new entry. Any would be correct, but once adds
// contend it is quicker for each processor to have its own.
func (g *Group) ownShard() *shard {
	if !g.contended.Load() {
		return &g.shards[0]
	}
	return &g.shards[goroutine.Processor()&uint32(len(g.shards)-1)]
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
	return g.lookupLocked(name)
}

func (g *Group) lookupLocked(name string) *Entry {
	entry := g.names[name]
	if entry != nil && entry.hasEnded() {
		return g.followers[name]
	}
	return entry
}

func (g *Group) countLocked(queued, running int) {
	for ; g != nil; g = g.parent {
		g.queued += queued
		g.running += running
	}
}

func (g *Group) contains(entry *Entry) bool { return g.parent == nil || entry.Group() == g }

// membersLocked returns the group and its children.
func (g *Group) membersLocked() map[*Group]bool {
	if g.parent == nil {
		return g.engine.groups
	}
	return map[*Group]bool{g: true}
}

// eachShardLocked visits the shards of the group and its children, each under its lock.
func (g *Group) eachShardLocked(visit func(*shard)) {
	for member := range g.membersLocked() {
		for i := range member.shards {
			s := &member.shards[i]
			s.lockAndCount()
			visit(s)
			s.mu.Unlock()
		}
	}
}

// queuedLocked returns those queued entries of the group and its children that are wanted.
func (g *Group) queuedLocked(wanted func(*Entry) bool) (entries []*Entry) {
	entries = make([]*Entry, 0, max(g.queued, 0))
	collect := func(entry *Entry) {
		if g.contains(entry) && wanted(entry) {
			entries = append(entries, entry)
		}
	}
	g.eachShardLocked(func(s *shard) { s.wheel.each(collect) })
	g.engine.ready.each(collect)
	return entries
}

// workersLocked returns the workers that run one of the group's entries.
func (g *Group) workersLocked() (workers []*Worker) {
	for _, w := range g.engine.crew {
		if len(workers) == g.running {
			break
		}
		if w.Call != nil && g.contains(w.Entry()) {
			workers = append(workers, w)
		}
	}
	return workers
}

// outOfQueueLocked returns the entries of the group and its children that have not
// ended and are not queued: those that a worker holds, and those that are following.
func (g *Group) outOfQueueLocked() (entries []*Entry) {
	for _, w := range g.workersLocked() {
		if !w.released && !w.Entry().hasEnded() {
			entries = append(entries, w.Entry())
		}
	}
	for member := range g.membersLocked() {
		entries = slices.AppendSeq(entries, maps.Values(member.followers))
	}
	return entries
}
