package engine

import (
	"cmp"
	"time"

	"github.com/punctual/punctual/internal/clocks"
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

// Home holds the fields that do not fit in an [Entry]. It never changes once an
// entry has it. Plain delays share one; a driver with state embeds its own.
type Home struct {
	shard  *shard
	order  uint64 // breaks ties by submission
	driver Driver
}

// Driver returns the entry's driver.
func (entry *Entry) Driver() Driver { return entry.home.Load().driver }

// Name returns the entry's name, if its driver has a method that gives one.
func (entry *Entry) Name() string {
	if named, ok := entry.Driver().(interface{ Name() string }); ok {
		return named.Name()
	}
	return ""
}

func (entry *Entry) nameOr(function taskname.Function) string {
	if name := entry.Name(); name != "" {
		return name
	}
	return function.String()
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
	clocks.When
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
	if !entry.is(Dated) {
		entry.flags &^= replan
	}
	if entry.is(Final | Held) {
		entry.due = never
	} else if plan.Wall {
		entry.flags |= onWall
	}
}

// After adds a one-shot that has the group's driver.
func (g *Group) After(delay time.Duration, task Task) (*Entry, error) {
	entry, home := &Entry{task: task, flags: Movable}, &g.ownShard().home
	if g.engine.ordered.Load() {
		home = &Home{home.shard, simtime.NextOrder(), g.Driver}
	}
	entry.home.Store(home)
	now := g.engine.Clocks.Steady()
	entry.due = simtime.Add(now, max(delay, 0))
	if err := entry.Submit("", now); err != nil {
		return nil, err
	}
	return entry, nil
}

// Init readies an entry for Submit. The caller can so allocate entry, home and driver as one.
func (g *Group) Init(entry *Entry, home *Home, driver Driver, task Task, plan Plan) {
	home.shard, home.order, home.driver = g.ownShard(), simtime.NextOrder(), driver
	entry.task = task
	entry.note(plan)
	entry.home.Store(home)
}

// Submit queues a new entry, given its [Entry.Name] and a recent reading of the
// steady clock. If the last entry of that name has ended but still runs, it waits
// for that one. If that has not ended, the error is [ErrNameTaken].
func (entry *Entry) Submit(name string, now time.Duration) error {
	if name == "" && entry.shard().tryAdd(entry) {
		return nil
	}
	e, g := entry.engine(), entry.Group()
	e.mu.Lock()
	e.noteTimeLocked(now)
	if name != "" && !g.stopped {
		entry.flags |= tracked
		if predecessor := g.names[name]; predecessor != nil {
			defer e.unlock()
			return e.followLocked(predecessor, entry)
		}
		g.names[name] = entry
	}
	if e.fullLocked() && !g.stopped {
		e.unlock()
		return e.overflow(entry)
	}
	defer e.unlock()
	return e.admitLocked(entry)
}

// followLocked has entry wait for the one that has its name.
func (e *Engine) followLocked(predecessor, entry *Entry) error {
	latest := cmp.Or(e.successors[predecessor], predecessor)
	if !latest.is(ending) {
		return ErrNameTaken
	}
	if latest != predecessor { // it was canceled while it waited
		e.completeLocked(latest, nil)
	}
	e.successors[predecessor] = entry
	return nil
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
// a run, it takes effect when that run returns or is released. It reports whether
// the entry had ended, and so took neither.
func (entry *Entry) Plan(plan Plan, body Task) (ended bool) {
	entry.change(func() {
		ended = entry.is(ending)
		if !ended {
			entry.note(plan)
		}
		if !ended && body != nil {
			entry.task = body
		}
	})
	return ended
}

func (entry *Entry) change(change func()) {
	e := entry.engine()
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.changeLocked(entry, change) {
		e.now = max(e.now, e.Clocks.Steady())
		e.followUpLocked()
	}
}

// Pin returns the time of a movable entry, and keeps Reset from moving it until the next plan.
func (entry *Entry) Pin() time.Duration {
	entry.lock()
	defer entry.unlock()
	entry.flags &^= Movable
	return entry.due
}

// Reset moves a movable entry that waits to delay from now, and reports whether it did.
func (entry *Entry) Reset(delay time.Duration) (moved bool) {
	due := entry.engine().Clocks.In(delay)
	if entry.shard().tryMove(entry, due) {
		return true
	}
	entry.change(func() {
		moved = entry.flags&(running|Movable|Final) == Movable && !entry.Group().stopped
		if moved {
			entry.note(Plan{clocks.When{At: due}, Movable})
		}
	})
	return moved
}
