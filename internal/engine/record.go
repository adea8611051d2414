package engine

import (
	"math"
	"time"

	"github.com/punctual/punctual/internal/taskname"
)

// record is what an adopter will want to know of a plain entry's runs.
type record struct {
	runs             int
	began, lastBegan moment
	lastTook         time.Duration
	function         taskname.Function // once the task has been let go
}

type moment struct {
	anchor  *anchor
	elapsed time.Duration
}

func (e *Engine) instant(m moment) Instant {
	return Instant{Wall: m.anchor.wall.Add(m.elapsed - m.anchor.elapsed), Steady: e.clock.epoch.Add(m.elapsed)}
}

// recordLocked returns a copy of the record. A one-shot with no extra does without
// one: when it has begun it has no more use for due, nor for index when it has
// ended, so they hold its start and its duration.
func (entry *Entry) recordLocked() (r record) {
	if x := entry.extra(); x != nil && x.record != nil {
		return *x.record
	}
	if entry.flags.has(began) {
		if r.began = (moment{entry.engine().anchor, entry.due}); entry.state != running {
			r.runs, r.lastBegan, r.lastTook = 1, r.began, time.Duration(entry.index)
		}
	}
	return r
}

func (entry *Entry) ownRecordLocked() *record {
	x := entry.more()
	if x.record == nil {
		x.record = new(entry.recordLocked())
	}
	return x.record
}

func (entry *Entry) noteStartLocked() {
	if !entry.adoptable() {
		return
	}
	e := entry.engine()
	switch now := e.clock.elapsed(); {
	case entry.needsDriverLocked(now):
		entry.adoptLocked()
	case entry.extra() == nil:
		entry.due, entry.flags = now, entry.flags|began
	default:
		entry.ownRecordLocked().began = moment{e.anchor, now}
	}
}

func (entry *Entry) noteEndLocked() {
	if !entry.adoptable() {
		return
	}
	now := entry.engine().clock.elapsed()
	if entry.extra() == nil && now-entry.due <= math.MaxInt32 {
		entry.index = int32(now - entry.due)
		return
	}
	r := entry.ownRecordLocked()
	r.runs, r.lastBegan, r.lastTook = r.runs+1, r.began, now-r.began.elapsed
}

// dropTask lets go of the task of an entry that is done.
func (entry *Entry) dropTask() {
	if entry.task != nil && entry.extra() != nil && entry.adoptable() {
		entry.ownRecordLocked().function = taskname.Of(entry.task)
	}
	entry.task = nil
}
