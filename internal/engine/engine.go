package engine

import (
	"cmp"
	"container/list"
	"context"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/internal/goroutine"
	"github.com/punctual/punctual/internal/indexed"
)

// MaxWorkers is as far as an elastic pool grows.
const MaxWorkers = 50_000

// Config is fixed at New. Zero values are the defaults.
type Config struct {
	Clock        clockwork.Clock
	Workers      int // 0 is elastic
	Capacity     int // 0 is unbounded
	OnOverflow   func(*Overflow) error
	OnError      errorhandling.Handler
	Logger       *slog.Logger
	KeepDelayed  bool // after shutdown
	KeepPeriodic bool
	Adopt        Adopter // for the root group
}

// Engine is a delay queue with workers.
type Engine struct {
	Config
	clock   clock
	root    *Group
	ordered atomic.Bool // ties are likely or order is promised, so one shard takes all

	_  [64]byte // keeps the above, which every add reads, off the lock's cache line
	mu sync.Mutex

	now      time.Duration // the latest reading of the monotonic clock
	anchor   *anchor
	syncedAt time.Duration
	hasWall  bool   // some entry may follow the wall clock
	warn     func() // for unlock to call, as a logger is user code

	groups         []*Group             // the root, and those not yet done
	changed        []*Group             // stopped ones that may be done by now
	armed          indexed.Heap[*shard] // those that will need attention
	ready          readyQueue
	earliest, wake time.Duration // no entry in a wheel is due, or needs attention, before these
	batch          []*Entry      // pullLocked's buffer
	blocked        list.List     // of *Overflow, waiting for room
	blockedWorkers int
	alarm          alarm

	successors     map[*Entry]*Entry // that wait for these to complete
	excused        map[*Run]bool     // runs that have called Shutdown
	solo           solo
	core, limit    int
	workers        int
	idle, summoned int
	rest           sync.Cond             // where idle workers wait
	workerIDs      map[goroutine.ID]bool // kept only with a capacity
	completed      uint64
	failed         uint64
}

// New returns an engine that is ready at once. It has no goroutine yet.
func New(config Config) *Engine {
	if config.Clock == nil {
		config.Clock = clockwork.NewRealClock()
	}
	e := &Engine{Config: config, clock: newClock(config.Clock), earliest: never, wake: never}
	e.rest.L, e.workerIDs, e.excused = &e.mu, map[goroutine.ID]bool{}, map[*Run]bool{}
	e.successors = map[*Entry]*Entry{}
	e.anchor = &anchor{wall: e.clock.epoch}
	e.root = e.newGroup(nil, config.Adopt)
	e.groups = []*Group{e.root}
	e.initAlarm()
	e.SetWorkers(config.Workers)
	return e
}

// Root returns the group that holds all others. Stopping it stops the engine.
func (e *Engine) Root() *Group { return e.root }

// SetWorkers fixes the pool's size, or with n <= 0 makes it elastic.
func (e *Engine) SetWorkers(n int) {
	e.mu.Lock()
	defer e.unlock()
	if e.core, e.limit = n, n; n <= 0 {
		e.core, e.limit = runtime.GOMAXPROCS(0), MaxWorkers
	}
	ordered := n > 0 || !e.clock.precise
	if wasOrdered := e.ordered.Swap(ordered); ordered && !wasOrdered { // a burst may be under way
		e.ready.dissolveLine()
		e.pullLocked()
	}
	e.rouseAllLocked()
	e.readClockLocked()
}

// Stats is the executor package's Stats.
type Stats struct {
	Pending, Running, Workers int
	Completed, Failed         uint64
}

// Stats counts tasks, runs and workers.
func (e *Engine) Stats() Stats {
	e.mu.Lock()
	defer e.mu.Unlock()
	stats := Stats{e.pendingLocked(), e.root.running, e.workers, e.completed, e.failed}
	if e.clock.simulated != nil {
		stats.Workers = stats.Running
	}
	return stats
}

func (e *Engine) pendingLocked() int {
	pending := e.root.queued
	for _, g := range e.groups {
		for i := range g.shards {
			s := &g.shards[i]
			s.mu.Lock()
			pending += s.quick
			s.mu.Unlock()
		}
	}
	return pending
}

// unlock does what any change may call for, and releases Engine.mu.
func (e *Engine) unlock() {
	e.followUpLocked()
	warn := e.warn
	if warn != nil {
		e.warn = nil
	}
	e.mu.Unlock()
	if warn != nil {
		warn()
	}
}

func (e *Engine) followUpLocked() {
	if e.blocked.Len() > 0 {
		e.unblockLocked(false)
	}
	if len(e.changed) > 0 || e.root.stopped || e.root.excused > 0 {
		e.finishGroupsLocked()
	}
	e.watchLocked()
}

// Warn is Log for a warning.
func Warn(logger *slog.Logger, message string, attrs ...slog.Attr) {
	Log(logger, slog.LevelWarn, message, attrs...)
}

// Log logs, surviving the logger. A nil logger means slog.Default.
func Log(logger *slog.Logger, level slog.Level, message string, attrs ...slog.Attr) {
	errorhandling.Shield(logger, "logger", func() {
		cmp.Or(logger, slog.Default()).LogAttrs(context.Background(), level, message, attrs...)
	})
}
