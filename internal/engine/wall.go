package engine

import (
	"log/slog"
	"time"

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

// anchor ties the two clocks together between steps. It is immutable, so that a
// run's planned time does not change afterwards.
type anchor struct {
	wall    time.Time
	elapsed time.Duration
}

func (e *Engine) readClockLocked() { e.noteTimeLocked(e.clock.elapsed()) }

func (e *Engine) noteTimeLocked(now time.Duration) {
	if e.now = max(e.now, now); e.clock.ticks && e.now-e.syncedAt > staleAfter {
		e.syncLocked()
	}
}

// plannedLocked returns an entry's due time by the wall clock, in two parts.
func (e *Engine) plannedLocked(entry *Entry) (*time.Time, time.Duration) {
	if wall := entry.wall(); wall != nil {
		return wall, 0
	}
	return &e.anchor.wall, entry.due - e.anchor.elapsed
}

// aimLocked works out the due time of an entry that follows the wall clock.
func (e *Engine) aimLocked(entry *Entry) {
	if wall := entry.wall(); wall != nil {
		entry.due = simtime.Add(e.anchor.elapsed, wall.Sub(e.anchor.wall))
		e.hasWall = true
	}
}

// reachedLocked confirms that the wall clock has reached the first entry. If not,
// the entries that follow it are moved.
func (e *Engine) reachedLocked(first *Entry) bool {
	wall, elapsed := e.clock.read()
	if first.flags.has(replan) || !wall.Before(*first.wall()) {
		return true
	}
	// With a margin, so that slow drift does not bring us here for every entry.
	e.stepLocked(wall.Add(-e.clock.tolerance()/2), elapsed)
	return false
}

// syncLocked reads both clocks and deals with a step.
func (e *Engine) syncLocked() {
	tolerance := e.clock.tolerance()
	wall, elapsed := e.clock.read()
	if e.skewLocked(wall, elapsed).Abs() > tolerance {
		// Being preempted between the two halves of a reading looks like a step.
		if wall, elapsed = e.clock.read(); e.skewLocked(wall, elapsed).Abs() > tolerance {
			e.stepLocked(wall, elapsed)
		}
	}
	e.now, e.syncedAt = max(e.now, elapsed), elapsed
}

func (e *Engine) skewLocked(wall time.Time, elapsed time.Duration) time.Duration {
	return wall.Round(0).Sub(e.anchor.wall.Add(elapsed - e.anchor.elapsed))
}

// stepLocked sets a new anchor and moves the entries that follow the wall clock.
func (e *Engine) stepLocked(wall time.Time, elapsed time.Duration) {
	step := e.skewLocked(wall, elapsed)
	e.anchor, e.now = &anchor{wall, elapsed}, max(e.now, elapsed)
	corrected := step < -correction
	if corrected {
		e.warn = func() {
			Warn(e.Logger, "wall clock was set back: calendar tasks are planned again from the new time",
				slog.Duration("step", step), slog.Time("now", wall))
		}
	} else if !e.hasWall {
		return
	}
	replans := func(entry *Entry) bool { return corrected && entry.flags.has(repeats) && entry.driver() != nil }
	affected := func(entry *Entry) bool { return entry.wall() != nil || replans(entry) }
	aim := func(entry *Entry) {
		if e.aimLocked(entry); replans(entry) {
			entry.flags |= replan
		}
	}
	for _, entry := range e.root.queuedLocked(affected) {
		if e.dequeueLocked(entry) {
			aim(entry)
			e.moveOnLocked(entry)
		}
	}
	for _, entry := range e.root.busyLocked(false) {
		aim(entry)
	}
}
