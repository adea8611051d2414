package engine

import (
	"log/slog"
	"slices"
	"time"

	"github.com/punctual/punctual/internal/clocks"
	"github.com/punctual/punctual/internal/timemath"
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

func (e *Engine) readClockLocked() { e.noteTimeLocked(e.Clocks.Steady()) }

// noteTimeLocked takes a reading of the steady clock that the caller has made.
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

// confirmWallLocked reports whether the wall clock has really reached the time of the
// first entry. If it has fallen behind the anchor, the entries that follow it are moved.
func (e *Engine) confirmWallLocked(first *Entry) bool {
	wall, steady := e.Clocks.Read()
	if e.Clocks.Date(wall).At >= first.when().At {
		return true
	}
	// The new anchor puts the wall clock a little further behind than it is. Otherwise a
	// slow drift would move all entries again for each one that comes due.
	e.stepLocked(e.Clocks.NewAnchor(wall.Add(-e.Clocks.Tolerance/2), steady))
	return false
}

// syncLocked reads both clocks. If the wall clock has stepped, it moves the entries that follow it.
func (e *Engine) syncLocked() {
	now := e.Clocks.Now()
	if now.Anchor != e.Clocks.Anchor.Load() { // being preempted in the middle of a reading looks like a step
		now = e.Clocks.Now()
	}
	if now.Anchor != e.Clocks.Anchor.Load() {
		e.stepLocked(now.Anchor)
	}
	if now.Steady-e.syncedAt >= pollEvery && e.hasWall.Swap(false) { // so that an empty engine stops polling
		e.hasWall.Store(e.countPendingLocked() > 0)
	}
	e.now, e.syncedAt = max(e.now, now.Steady), now.Steady
}

// stepLocked sets a new anchor and moves the entries that follow the wall clock.
func (e *Engine) stepLocked(to *clocks.Anchor) {
	step := to.Skew - e.Clocks.Anchor.Load().Skew
	e.now = max(e.now, to.Steady)
	isCorrection := step < -correction
	if isCorrection {
		e.warnLocked(e.root, "wall clock was set back: calendar tasks are planned again from the new time",
			slog.Duration("step", step), slog.Time("now", to.Wall))
	}
	// Clearing hasWall makes tryPark refuse wall times, so that no add which bypasses
	// Engine.mu can file an entry by the old anchor. enqueueLocked sets it again.
	var requeue []*Entry
	if e.hasWall.Swap(false) {
		requeue = e.root.queuedLocked(func(entry *Entry) bool { return entry.is(onWall | dated) })
		requeue = slices.DeleteFunc(requeue, func(entry *Entry) bool { return !e.dequeueLocked(entry) })
	}
	e.Clocks.Anchor.Store(to)
	for _, entry := range append(e.root.outOfQueueLocked(), requeue...) {
		if entry.is(onWall) {
			entry.due = timemath.Add(entry.due, -step)
		} else if entry.flags&(dated|untimed) == dated {
			entry.due = min(entry.due, e.now) // see Plan.Dated
		}
		if isCorrection && entry.is(dated) {
			entry.flags |= corrected
		}
	}
	for _, entry := range requeue {
		e.enqueueLocked(entry)
	}
}
