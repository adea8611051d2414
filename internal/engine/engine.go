package engine

import (
	"container/list"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/internal/clocks"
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
}

// Engine is a delay queue with workers.
type Engine struct {
	Config
	Clocks *clocks.Pair
	root   *Group

	// Written under mu, and read without it by every add.
	ordered atomic.Bool // entries must start strictly by due time and submission: a fixed pool, or not the system's clock
	hasWall atomic.Bool // some entry may follow the wall clock, so steps are watched for

	_  [64]byte // keeps the above off the lock's cache line
	mu sync.Mutex

	now      time.Duration // the latest reading of the steady clock
	syncedAt time.Duration // when the wall clock was last compared with the anchor
	warnings []func()      // log calls, which unlock makes once mu is released

	groups   map[*Group]bool // the root, and those not yet done
	stopping []*Group        // those among them that have stopped, except the root

	armed          indexed.Heap[*shard] // the shards whose wheels will need attention
	earliest, wake time.Duration        // no parked entry is due, or needs attention, before these
	ready          readyQueue
	batch          []*Entry  // pullLocked's buffer
	blocked        list.List // of *Overflow, waiting for room
	blockedWorkers int
	alarm          alarm
	patrol         patrol

	// Few entries have these, so they are kept here and take no room in each entry.
	waiters  map[*Entry]chan struct{} // closed when the entry completes
	released map[*Entry]int           // how many calls go on without holding the entry; see Worker.Release

	crew           []*Worker     // the pool's workers, and goroutines that a fake clock or CallerRuns has lent
	core, limit    int           // how many workers stay when idle, and how many there may be
	workers        int           // goroutines of the pool
	idle, summoned int           // those among them that rest, and that are on their way
	aside          int           // those that have left their place in the pool; see Worker.StepAside
	returning      []*Worker     // those among them that wait for a place again, first come first
	arriving       atomic.Int32  // workers that wait for mu in lockAsWorker; see work for why that matters
	rest           sync.Cond     // where idle workers wait
	claimedAt      time.Duration // when a worker last took an entry
	completed      uint64
	failed         uint64
}

// New returns an engine that is ready at once. It has no goroutine yet.
func New(config Config, root GroupConfig) *Engine {
	if config.Clock == nil {
		config.Clock = clockwork.NewRealClock()
	}
	e := &Engine{
		Config:   config,
		Clocks:   clocks.New(config.Clock),
		earliest: never,
		wake:     never,
		patrol:   patrol{at: never},
		waiters:  map[*Entry]chan struct{}{},
		released: map[*Entry]int{},
	}
	e.rest.L = &e.mu
	e.root, e.alarm = e.newGroup(root), newAlarm(e)
	e.groups = map[*Group]bool{e.root: true}
	e.SetWorkers(config.Workers)
	return e
}

// Link lets a public type carry an engine without exporting it. The type embeds a
// Link, and [Of] gets the engine back.
type Link struct{ engine *Engine }

func (l Link) linked() *Engine { return l.engine }

// Link returns a link to the engine.
func (e *Engine) Link() Link { return Link{e} }

// Of returns the engine behind a value that embeds a Link.
func Of(carrier interface{ linked() *Engine }) *Engine { return carrier.linked() }

// Root returns the group that holds all others. Stopping it stops the engine.
func (e *Engine) Root() *Group { return e.root }

// SetWorkers fixes the pool's size, or with n <= 0 makes it elastic.
func (e *Engine) SetWorkers(n int) {
	e.mu.Lock()
	defer e.unlock()
	e.core, e.limit = n, n
	if n <= 0 {
		e.core, e.limit = runtime.GOMAXPROCS(0), MaxWorkers
	}
	ordered := n > 0 || !e.Clocks.System
	if wasOrdered := e.ordered.Swap(ordered); ordered && !wasOrdered { // an unsorted burst may be under way
		e.ready.dissolveLine()
		e.pullLocked()
	}
	e.rouseAllLocked()
	e.readClockLocked()
}

// Stats converts to executor.Stats, which documents its fields.
type Stats struct {
	Pending, Running, Workers int
	Completed, Failed         uint64
	Stuck                     int
	Stalled                   bool
}

// Stats counts tasks, runs and workers.
func (e *Engine) Stats() Stats {
	e.mu.Lock()
	defer e.unlock()
	e.readClockLocked()
	return Stats{
		Pending:   e.countPendingLocked(),
		Running:   e.root.running - e.aside,
		Workers:   max(e.workers, len(e.crew)) - e.aside,
		Completed: e.completed,
		Failed:    e.failed,
		Stuck:     len(e.stuckLocked()),
		Stalled:   e.measureStallLocked() > 0,
	}
}

// unlock releases Engine.mu after a change. It follows the change up first, and
// logs any warnings afterwards, because a logger is the user's code.
func (e *Engine) unlock() {
	e.followUpLocked()
	warnings := e.warnings
	e.warnings = nil
	e.mu.Unlock()
	for _, warn := range warnings {
		warn()
	}
}

// followUpLocked does whatever a change may have made possible or necessary. It lets in
// those who wait for a place, finishes stopped groups, and sets the alarm for the next entry.
func (e *Engine) followUpLocked() {
	e.readmitLocked()
	if e.blocked.Len() > 0 {
		e.unblockLocked(false)
	}
	if len(e.stopping) > 0 {
		e.stopping = slices.DeleteFunc(e.stopping, (*Group).windUpLocked)
	}
	if e.root.stopped && e.root.windUpLocked() {
		return
	}
	due, order := never, uint64(0)
	if first := e.ready.peek(); first != nil {
		due, order = first.due, first.order()
	}
	if due < e.wake {
		e.alarm.setLocked(due, order)
	} else {
		e.alarm.setLocked(e.wake, 0)
	}
	if e.poolFullLocked() {
		e.patrolByLocked(max(e.stallsAtLocked(min(due, e.earliest)), e.patrol.quietUntil))
	}
}
