package engine

import (
	"log/slog"
	"time"

	"github.com/punctual/punctual/internal/clocks"
	"github.com/punctual/punctual/internal/simtime"
)

const (
	// pollEvery is how often a clock that can step is compared with the anchor
	// while some entry follows the wall clock.
	pollEvery = time.Second
	// staleAfter is how old the last comparison may be when the engine is awake anyway.
	staleAfter = 100 * time.Millisecond
	// correction is the step back beyond which rules are planned afresh.
	correction = 3 * time.Hour
)

// steadyDue returns when an entry is due on the steady clock.
func (e *Engine) steadyDue(entry *Entry) time.Duration {
	if entry.flags&(onWall|queued) == onWall {
		return simtime.Add(entry.due, -e.Clocks.Anchor.Load().Skew)
	}
	return entry.due
}

// plannedLocked returns when an entry is due, on the clock that it follows.
func (e *Engine) plannedLocked(entry *Entry) clocks.When {
	if entry.flags&(onWall|queued) == onWall|queued {
		return clocks.When{At: simtime.Add(entry.due, e.Clocks.Anchor.Load().Skew), Wall: true}
	}
	return clocks.When{At: entry.due, Wall: entry.is(onWall)}
}

func (e *Engine) readClockLocked() { e.noteTimeLocked(e.Clocks.Steady()) }

func (e *Engine) noteTimeLocked(now time.Duration) {
	e.now = max(e.now, now)
	if e.Clocks.Tolerance > 0 && e.now-e.syncedAt > staleAfter {
		e.syncLocked()
	}
}

// pollLocked returns when the wall clock must next be looked at.
func (e *Engine) pollLocked() time.Duration {
	if e.Clocks.Tolerance > 0 && e.hasWall.Load() {
		return e.syncedAt + pollEvery
	}
	return never
}

// reachedLocked confirms that the wall clock has reached the first entry. If not,
// the entries that follow it are moved.
func (e *Engine) reachedLocked(first *Entry) bool {
	wall, steady := e.Clocks.Read()
	if e.Clocks.Date(wall).At >= e.plannedLocked(first).At {
		return true
	}
	// With a margin, so that slow drift does not bring us here for every entry.
	e.stepLocked(e.Clocks.NewAnchor(wall.Add(-e.Clocks.Tolerance/2), steady))
	return false
}

// syncLocked reads both clocks and deals with a step.
func (e *Engine) syncLocked() {
	now := e.Clocks.Now()
	if now.Anchor != e.Clocks.Anchor.Load() { // being preempted in the middle of a reading looks like a step
		now = e.Clocks.Now()
	}
	if now.Anchor != e.Clocks.Anchor.Load() {
		e.stepLocked(now.Anchor)
	}
	if now.Steady-e.syncedAt >= pollEvery && e.hasWall.Swap(false) { // so that an empty engine stops polling
		e.hasWall.Store(e.pendingLocked() > 0)
	}
	e.now, e.syncedAt = max(e.now, now.Steady), now.Steady
}

// stepLocked sets a new anchor and moves the entries that follow the wall clock.
func (e *Engine) stepLocked(to *clocks.Anchor) {
	step := to.Skew - e.Clocks.Anchor.Load().Skew
	e.now = max(e.now, to.Steady)
	affected, replanned := onWall, Flags(0)
	if step < -correction {
		affected, replanned = onWall|Dated, Dated
		e.warnLocked(e.root, "wall clock was set back: calendar tasks are planned again from the new time",
			slog.Duration("step", step), slog.Time("now", to.Wall))
	}
	var moving []*Entry
	if e.hasWall.Swap(false) || replanned != 0 { // meanwhile no shard takes an entry by the old anchor
		moving = e.root.queuedLocked(func(entry *Entry) bool { return entry.is(affected) })
	}
	e.Clocks.Anchor.Store(to)
	mark := func(entry *Entry) {
		if entry.is(replanned) {
			entry.flags |= replan
		}
	}
	for _, entry := range e.root.busyLocked() {
		mark(entry)
	}
	for _, entry := range moving {
		e.changeLocked(entry, func() {
			if entry.flags&(onWall|done) == onWall { // leaving the queue converted due by the new anchor
				entry.due = simtime.Add(entry.due, -step)
			}
			mark(entry)
		})
	}
}
