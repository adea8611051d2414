package engine

import (
	"time"

	"github.com/punctual/punctual/internal/simtime"
	"github.com/punctual/punctual/internal/taskname"
)

// A Driver knows what the engine does not: how to run an entry, and when next.
type Driver interface {
	// Run is called, with no lock held, when the entry is due. It need not call
	// the task. To be called again, it gives the entry a new [Plan]; if the entry
	// repeats, it must.
	Run(*Worker)
}

// Named is a driver whose entry has a name.
type Named interface {
	Name() string
	// Forget says that the entry is done. It must not call the engine.
	Forget(*Entry)
}

// Home holds the fields that do not fit in an [Entry]. It never changes once an
// entry has it. Plain delays share one; a driver with state embeds its own.
type Home struct {
	shard  *shard
	order  uint64 // breaks ties by submission
	driver Driver
}

// Driver returns the entry's driver.
func (entry *Entry) Driver() Driver { return entry.home.Load().driver }

// Name returns the entry's name, if it has one.
func (entry *Entry) Name() string {
	if named, ok := entry.Driver().(Named); ok {
		return named.Name()
	}
	return ""
}

// NameOr returns the entry's name, else that of task's function.
func (entry *Entry) NameOr(task Task) string {
	if name := entry.Name(); name != "" {
		return name
	}
	return taskname.Of(task).String()
}

// Rehome gives an entry that has its group's driver one of its own, unless
// somebody else has just done so.
func (entry *Entry) Rehome(home *Home, driver Driver) {
	if shared := entry.home.Load(); shared.driver == shared.shard.group.Driver {
		*home = Home{shared.shard, shared.order, driver}
		entry.home.CompareAndSwap(shared, home)
	}
}

// Plan is what an entry does next.
type Plan struct {
	When
	Is Flags // any of the following
}

// What a plan can be.
const (
	Final   = 1 << iota // the entry completes, whatever the rest says
	Held                // it waits for another plan, whatever When says
	Repeats             // shutdown treats it as periodic
	Dated               // if the wall clock is set far back, it runs at once with [Worker.Replan]
	Movable             // it is a one-shot's only time, which [Entry.Reset] may move unknown to the driver

	planned = Final | Held | Repeats | Dated | Movable
)

func (entry *Entry) note(plan Plan) {
	entry.due, entry.flags = plan.At, entry.flags&^(planned|onWall)|plan.Is
	if entry.is(Final | Held) {
		entry.due = never
	} else if plan.Wall {
		entry.flags |= onWall
	}
}

// After adds a one-shot that has the group's driver.
func (g *Group) After(delay time.Duration, task Task) (*Entry, error) {
	var entry *Entry
	if g.engine.ordered.Load() {
		both := new(struct {
			Entry
			Home
		})
		entry = &both.Entry
		g.Init(entry, &both.Home, g.Driver, task, Plan{Is: Movable})
	} else {
		entry = &Entry{task: task, flags: Movable}
		entry.home.Store(&g.shardFor(processor()).home)
	}
	now := g.engine.clock.steady() // after the allocation, whose cache miss it hides
	entry.due = simtime.Add(now, max(delay, 0))
	if delay >= nearby && entry.parkNew() {
		return entry, nil
	}
	if err := entry.submit(nil, now); err != nil {
		return nil, err
	}
	return entry, nil
}

// Init readies an entry for Submit. The caller can so allocate entry, home and driver as one.
func (g *Group) Init(entry *Entry, home *Home, driver Driver, task Task, plan Plan) {
	order := simtime.NextOrder()
	home.shard, home.order, home.driver = g.shardFor(uint32(order/chunkSize/chunkSize)), order, driver
	entry.task = task
	entry.note(plan)
	entry.home.Store(home)
}

// Submit queues a new entry. If predecessor is not nil, the entry stays out of
// the queue until that has completed.
func (entry *Entry) Submit(predecessor *Entry) error {
	if predecessor == nil && entry.parkNew() {
		return nil
	}
	return entry.submit(predecessor, entry.engine().clock.steady())
}

func (entry *Entry) submit(predecessor *Entry, now time.Duration) error {
	e := entry.engine()
	e.mu.Lock()
	e.noteTimeLocked(now)
	if entry.is(onWall) {
		e.syncLocked()
	}
	stopped := entry.Group().stopped
	if predecessor != nil && !stopped && predecessor.unfinishedLocked() {
		e.successors[predecessor] = entry
		e.unlock()
		return nil
	}
	if !stopped && e.fullLocked() {
		e.unlock()
		return e.overflow(entry)
	}
	defer e.unlock()
	return e.admitLocked(entry)
}

func (entry *Entry) unfinishedLocked() bool {
	entry.shard().mu.Lock()
	defer entry.shard().mu.Unlock()
	entry.flags |= tied
	return !entry.is(done)
}

func (e *Engine) admitLocked(entry *Entry) error {
	if entry.Group().stopped {
		e.completeLocked(entry, errRefused)
		return errRefused
	}
	e.moveOnLocked(entry, nil)
	return nil
}

// Plan replaces what the entry does next and, unless it is nil, its body. During
// a run, it takes effect when that run returns or is released.
//
// It reports whether the entry had ended, and so took neither. A running entry
// also returns the body to run, unless Cancel or a shutdown has prevented a run.
func (entry *Entry) Plan(plan Plan, body Task) (toRun Task, ended bool) {
	e := entry.engine()
	e.mu.Lock()
	wasQueued := e.updateLocked(entry, func() {
		ended = entry.is(ending)
		if !ended {
			entry.note(plan)
		}
		if !ended && body != nil {
			entry.task = body
		}
		if entry.is(running) && entry.prevented() == nil {
			toRun = entry.task
		}
	})
	if !wasQueued {
		e.mu.Unlock()
		return toRun, ended
	}
	e.now = max(e.now, e.clock.steady())
	e.moveOnLocked(entry, nil)
	e.unlock()
	return toRun, ended
}

// Pin returns the time of a movable entry, and keeps Reset from moving it until the next plan.
func (entry *Entry) Pin() time.Duration {
	entry.lock()
	defer entry.unlock()
	entry.flags &^= Movable
	return entry.due
}

// Reset moves a movable entry that is queued to delay from now, and reports whether it did.
func (entry *Entry) Reset(delay time.Duration) (moved bool) {
	e := entry.engine()
	due := e.In(delay)
	if entry.moveParked(due) {
		return true
	}
	e.mu.Lock()
	defer e.unlock()
	e.readClockLocked()
	wasQueued := e.updateLocked(entry, func() {
		moved = entry.flags&(states|Movable|Final) == Movable && !entry.Group().stopped
		if moved {
			entry.due, entry.flags = due, entry.flags&^onWall
		}
	})
	if wasQueued {
		e.moveOnLocked(entry, nil)
	}
	return moved
}
