package engine

import (
	"time"

	"github.com/punctual/punctual/internal/clocks"
	"github.com/punctual/punctual/internal/indexed"
	"github.com/punctual/punctual/internal/timemath"
)

// Submission is a new entry and its first plan.
type Submission struct {
	Entry *Entry
	Plan  Plan
}

// After adds a plain delay: a one-shot that has the group's driver.
func (g *Group) After(delay time.Duration, task Task) (*Entry, error) {
	entry, home := &Entry{task: task}, &g.ownShard().home
	if g.engine.ordered.Load() {
		home = &Home{home.shard, indexed.NextOrder(), g.Driver}
	}
	entry.home.Store(home)
	now := g.engine.Clocks.Steady()
	plan := Plan{When: clocks.When{At: timemath.Add(now, max(delay, 0))}}
	if err := entry.Submit(plan, now); err != nil {
		return nil, err
	}
	return entry, nil
}

// Init readies an entry for Submit. It is given the entry and the home, so that a
// driver can have both inside itself and all three take one allocation.
func (g *Group) Init(entry *Entry, home *Home, driver Driver, task Task) {
	home.shard, home.order, home.driver = g.ownShard(), indexed.NextOrder(), driver
	entry.task = task
	entry.home.Store(home)
}

// Submit queues a new entry. now is a recent reading of the steady clock. If the queue
// is full, the rejection policy decides. If another entry has its name and has not
// ended, the error is [ErrNameTaken].
func (entry *Entry) Submit(plan Plan, now time.Duration) error {
	if entry.Name() == "" && entry.shard().tryAdd(entry, plan) {
		return nil
	}
	e, s := entry.engine(), Submission{entry, plan}
	e.mu.Lock()
	e.noteTimeLocked(now)
	if e.lacksRoomLocked(entry) {
		return e.overflowAndUnlock(s)
	}
	defer e.unlock()
	return e.admitLocked(s)
}

// Exchange cancels the entries in remove and queues those in add, which all have
// names, in one step. On an error it changes nothing. It asks no rejection policy, as
// one that discards or waits could not be undone: with too little room it fails.
func (g *Group) Exchange(remove []*Entry, add []Submission) error {
	e := g.engine
	e.mu.Lock()
	defer e.unlock()
	e.readClockLocked()
	if g.stopped {
		return errRefused
	}
	growth := len(add)
	for _, s := range add {
		if g.lookupLocked(s.Entry.Name()) != nil {
			return ErrNameTaken
		}
	}
	for _, entry := range remove {
		if e.snapshotLocked(entry).state == queued {
			growth--
		}
	}
	if e.Capacity > 0 && growth > 0 && e.root.queued+growth > e.Capacity {
		return e.errFull()
	}
	for _, entry := range remove {
		e.endLocked(entry, canceled)
	}
	for _, s := range add {
		g.takeNameLocked(s.Entry)
		e.planLocked(s.Entry, s.Plan)
	}
	return nil
}

// lacksRoomLocked reports whether a full queue is all that keeps a new entry out. One
// whose name is in use needs no room: it is refused, or it follows an older entry.
func (e *Engine) lacksRoomLocked(entry *Entry) bool {
	g := entry.Group()
	return e.Capacity > 0 && e.root.queued >= e.Capacity && !g.stopped && g.names[entry.Name()] == nil
}

// admitLocked accepts a new entry whatever the capacity. Only now does the entry get
// its name, so nobody can find one that is still to be refused.
func (e *Engine) admitLocked(s Submission) error {
	g := s.Entry.Group()
	if g.stopped {
		return errRefused
	}
	if !g.takeNameLocked(s.Entry) {
		return ErrNameTaken
	}
	e.planLocked(s.Entry, s.Plan)
	return nil
}

// takeNameLocked registers a new entry's name, if it has one. It returns false if an
// entry that has not ended has that name.
func (g *Group) takeNameLocked(entry *Entry) bool {
	name := entry.Name()
	if name == "" {
		return true
	}
	switch {
	case g.names[name] == nil:
		g.names[name] = entry
	case g.lookupLocked(name) == nil: // the older entry has ended but still runs, so the new one waits until that is done
		g.followers[name], entry.state = entry, following
	default:
		return false
	}
	entry.flags |= tracked
	return true
}

// giveUpNameLocked frees the name of an entry that is done, or passes it to its follower.
func (g *Group) giveUpNameLocked(entry *Entry) {
	name := entry.Name()
	switch follower := g.followers[name]; {
	case entry == follower:
		delete(g.followers, name)
	case entry != g.names[name]: // it has no name
	case follower == nil:
		delete(g.names, name)
	default:
		delete(g.followers, name)
		g.names[name] = follower
		g.engine.enqueueLocked(follower)
	}
}
