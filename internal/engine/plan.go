package engine

import (
	"fmt"
	"time"
)

// When is a time on the wall clock or on the engine's steady clock.
type When struct {
	Time time.Time
	Wall bool
}

// Plan is what an entry does next.
type Plan struct {
	When
	Repeats bool  // shutdown treats it as periodic
	Hold    bool  // wait for another plan, whatever When says
	Finish  bool  // complete, whatever the rest says
	Err     error // the outcome, with Finish
}

// Spec is an entry other than a one-shot from After.
type Spec struct {
	Plan
	Task   Task
	Driver Driver // in place of Task
	Interval
}

// Interval is how a Task repeats.
type Interval struct {
	Period   time.Duration // zero for a one-shot
	AfterEnd bool          // a fixed delay, not a fixed rate
	OwnDelay bool          // its first run was not one period away; for the adopter
}

// notePlan records a plan in an entry that is not queued. A wall time becomes a
// due time later, in aimLocked.
func (e *Engine) notePlan(entry *Entry, plan Plan) {
	x := entry.extra()
	x.wall, x.err = nil, plan.Err
	entry.flags.set(again, !plan.Finish)
	entry.flags.set(held, plan.Hold)
	entry.flags.set(repeats, plan.Repeats)
	switch {
	case plan.Hold || plan.Finish:
		entry.due = never
	case plan.Wall:
		x.wall = new(plan.Time.Round(0))
	default:
		entry.due = plan.Time.Sub(e.clock.epoch)
	}
}

// Plan replaces what the entry does next. During a run it takes effect when that
// run returns or is released. An entry that has ended takes only the outcome,
// and reports false.
func (entry *Entry) Plan(plan Plan) bool {
	e := entry.engine()
	e.mu.Lock()
	defer e.unlock()
	if entry.flags.has(ending) {
		if entry.state != done {
			entry.extra().err = plan.Err
		}
		return false
	}
	if entry.state == queued { // first, as a step moves only the entries that it can find
		e.readClockLocked()
	}
	wasQueued := entry.state == queued && e.dequeueLocked(entry)
	e.notePlan(entry, plan)
	e.aimLocked(entry)
	if wasQueued {
		e.moveOnLocked(entry)
	}
	return true
}

// Closed says why the entry takes no new work, or returns nil if it does.
func (entry *Entry) Closed() error {
	entry.lock()
	defer entry.unlock()
	switch {
	case entry.Group().stopped:
		return errRefused
	case entry.flags.has(canceled):
		return fmt.Errorf("%w: %w", ErrEnded, ErrCanceled)
	case entry.flags.has(ending):
		return ErrEnded
	}
	return nil
}

var errRefused = fmt.Errorf("%w: %w", ErrRejected, ErrShutdown)

// Add is New and Submit.
func (g *Group) Add(spec Spec) (*Entry, error) {
	entry := g.New(spec)
	if err := entry.Submit(nil); err != nil {
		return nil, err
	}
	return entry, nil
}

// Submit queues an entry from New. If predecessor is not nil, the entry stays
// out of the queue until that has completed.
func (entry *Entry) Submit(predecessor *Entry) error {
	e := entry.engine()
	e.mu.Lock()
	if entry.wall() != nil {
		e.syncLocked()
	}
	e.aimLocked(entry)
	if predecessor != nil && predecessor.state != done && !entry.Group().stopped {
		e.successors[predecessor] = entry
		e.unlock()
		return nil
	}
	return entry.submitAndUnlock(e.clock.elapsed())
}

func (entry *Entry) submit(now time.Duration) error {
	entry.engine().mu.Lock()
	return entry.submitAndUnlock(now)
}

func (entry *Entry) submitAndUnlock(now time.Duration) error {
	e := entry.engine()
	if e.noteTimeLocked(now); entry.due <= e.now {
		e.solo.on = false
	}
	if e.fullLocked() && !entry.Group().stopped {
		e.unlock()
		return e.overflow(entry)
	}
	defer e.unlock()
	return e.admitLocked(entry)
}

func (e *Engine) admitLocked(entry *Entry) error {
	if entry.Group().stopped {
		e.refuseLocked(entry, errRefused)
		return errRefused
	}
	e.aimLocked(entry) // the clock may have stepped while it waited for room
	e.moveOnLocked(entry)
	return nil
}

// refuseLocked completes an entry that is not queued with err.
func (e *Engine) refuseLocked(entry *Entry, err error) {
	entry.more().err = err
	e.completeLocked(entry)
}
