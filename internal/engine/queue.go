package engine

import (
	"container/heap"
	"time"

	"github.com/punctual/punctual/internal/indexed"
	"github.com/punctual/punctual/internal/simtime"
)

const (
	never = simtime.Never
	// cascadeStep is how many entries move between levels before a worker looks
	// for due work again.
	cascadeStep = 256
)

// enqueueLocked puts an entry into a wheel or the ready queue.
func (e *Engine) enqueueLocked(entry *Entry) {
	g := entry.Group()
	e.hasWall = e.hasWall && e.root.queued > 0 || entry.is(onWall)
	entry.due = e.steadyDue(entry)
	entry.become(queued)
	g.countLocked(+1, 0)
	if g.wake == never { // its wheel is empty, and its cursor may be far behind
		g.wheel.open(e.now, false)
	}
	// A bounded queue must know its first entry, so it does without wheels.
	if e.Capacity == 0 && entry.due >= e.now+nearby {
		if wake, parked := g.wheel.add(entry); parked {
			e.earliest = min(e.earliest, entry.due)
			e.armLocked(g, min(g.wake, wake))
			return
		}
	}
	e.ready.push(entry)
}

// dequeueLocked takes an entry out of the queue, and reports whether it was there.
func (e *Engine) dequeueLocked(entry *Entry) bool {
	switch {
	case !entry.is(queued):
		return false
	case entry.place != unparked:
		entry.Group().wheel.remove(entry)
	default:
		e.ready.remove(entry)
	}
	entry.due = e.plannedLocked(entry).At
	entry.become(0)
	entry.Group().countLocked(-1, 0)
	return true
}

// dueLocked returns the first entry if its time has come.
func (e *Engine) dueLocked() *Entry {
	first := e.ready.peek()
	if first == nil || first.due > e.now {
		e.readClockLocked()
		first = e.ready.peek()
	}
	for {
		switch {
		case e.earliest <= e.now && (first == nil || e.earliest <= first.due):
			e.pullLocked()
		case first == nil || first.due > e.now:
			return nil
		case !first.is(onWall) || e.reachedLocked(first):
			return first
		}
		first = e.ready.peek()
	}
}

// pullLocked moves due and nearby entries from the wheels to the ready queue.
func (e *Engine) pullLocked() {
	e.earliest = never
	batch, inSteps, anyBurst := e.batch, !e.ordered.Load(), false
	for _, g := range e.wakingLocked(0, make([]*Group, 0, 8)) {
		var burst bool
		batch, burst = g.wheel.pull(e.now, cascadeStep, inSteps, batch)
		earliest, wake := g.wheel.bounds()
		if burst {
			earliest, anyBurst = earliest+tick, true // so that this step runs before the next is pulled
		}
		e.earliest = min(e.earliest, earliest)
		e.armLocked(g, wake)
	}
	if anyBurst {
		e.now = max(e.now, e.clock.steady())
		e.ready.pushBurst(batch, e.now)
	} else {
		e.ready.pushAll(batch)
	}
	clear(batch)
	e.batch = indexed.Shrunk(batch[:0], indexed.KeptSize)
}

// armLocked sets when a group's wheel needs attention.
func (e *Engine) armLocked(g *Group, wake time.Duration) {
	was := g.wake
	g.wake = wake
	switch {
	case wake == was:
		return
	case was == never:
		heap.Push(&e.armed, g)
	case wake == never:
		heap.Remove(&e.armed, g.armedAt)
	default:
		heap.Fix(&e.armed, g.armedAt)
	}
	e.wake = never
	if len(e.armed) > 0 {
		e.wake = e.armed[0].wake
	}
}

// wakingLocked appends the groups that need attention soon, from index i of the
// heap down. Where it stops, a group's wake bounds all that is due below it.
func (e *Engine) wakingLocked(i int, groups []*Group) []*Group {
	if i >= len(e.armed) {
		return groups
	}
	g := e.armed[i]
	if g.wake > e.now+nearby {
		e.earliest = min(e.earliest, g.wake)
		return groups
	}
	return e.wakingLocked(2*i+2, e.wakingLocked(2*i+1, append(groups, g)))
}
