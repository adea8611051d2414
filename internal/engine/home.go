package engine

import (
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/punctual/punctual/internal/simtime"
)

// home is the rest of an entry. It is immutable: plain one-shots that need no
// order share their shard's, and more gives an entry a new one.
type home struct {
	shard *shard
	order uint64 // breaks ties
	extra *extra
}

type extra struct {
	period   time.Duration
	driver   Driver
	wall     *time.Time // the due time, if it follows the wall clock
	done     chan struct{}
	err      error
	released map[*Run]int32 // with their indexes in Group.runs
	record   *record        // while it has an adopter and no driver
}

// init readies an entry that nobody else has yet. It needs no atomic store, which
// an atomic.Pointer would, at a tenth of the cost of an add.
func (entry *Entry) init(task Task, h *home) *Entry {
	entry.task, entry.where, entry.level, entry.flags = task, unsafe.Pointer(h), unparked, again
	return entry
}

func (g *Group) newOneShot(task Task) *Entry {
	if !g.engine.ordered.Load() {
		shared := &g.ownShard().home
		return new(Entry).init(task, shared)
	}
	both := new(struct {
		entry Entry
		home  home
	})
	both.home = home{shard: &g.shards[0], order: simtime.NextOrder()}
	return both.entry.init(task, &both.home)
}

// New returns an entry that waits for Submit.
func (g *Group) New(spec Spec) *Entry {
	all := new(struct {
		entry Entry
		home  home
		extra extra
	})
	all.entry.init(spec.Task, &all.home)
	all.home = home{&g.shards[0], simtime.NextOrder(), &all.extra}
	all.extra.period, all.extra.driver = spec.Period, spec.Driver
	all.entry.flags.set(afterEnd, spec.AfterEnd)
	all.entry.flags.set(ownDelay, spec.OwnDelay)
	g.engine.notePlan(&all.entry, spec.Plan)
	return &all.entry
}

func (entry *Entry) home() *home     { return (*home)(atomic.LoadPointer(&entry.where)) }
func (entry *Entry) shard() *shard   { return entry.home().shard }
func (entry *Entry) order() uint64   { return entry.home().order }
func (entry *Entry) extra() *extra   { return entry.home().extra }
func (entry *Entry) engine() *Engine { return entry.Group().engine }

// Group returns the group that the entry was added to.
func (entry *Entry) Group() *Group { return entry.shard().group }

func (entry *Entry) more() *extra {
	if entry.extra() == nil {
		both := new(struct {
			home
			own extra
		})
		both.home = home{entry.shard(), entry.order(), &both.own}
		atomic.StorePointer(&entry.where, unsafe.Pointer(&both.home))
	}
	return entry.extra()
}

func (entry *Entry) driver() Driver {
	if x := entry.extra(); x != nil {
		return x.driver
	}
	return nil
}

func (entry *Entry) unobserved() bool {
	x := entry.extra()
	return x == nil || x.driver == nil && x.done == nil
}

func (entry *Entry) wall() *time.Time {
	if x := entry.extra(); x != nil {
		return x.wall
	}
	return nil
}
