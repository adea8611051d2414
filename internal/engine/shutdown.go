package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/punctual/punctual/internal/goroutine"
	"github.com/punctual/punctual/internal/simtime"
)

// Stop refuses new entries and ends those that may not outlive a stop.
func (g *Group) Stop() {
	g.engine.mu.Lock()
	defer g.engine.unlock()
	g.stopLocked(false)
}

// Abort is Stop, but ends every entry and cancels running contexts. It returns
// the entries that were queued.
func (g *Group) Abort() []*Entry {
	g.engine.mu.Lock()
	defer g.engine.unlock()
	return g.stopLocked(true)
}

// Done is closed when the group has stopped and nothing of it runs or will.
func (g *Group) Done() <-chan struct{} { return g.done }

func (g *Group) stopLocked(abort bool) (dropped []*Entry) {
	e := g.engine
	if g.stopped && !abort {
		return nil
	}
	e.syncLocked()
	for member := range g.membersLocked() {
		member.aborted = member.aborted || abort
		if !member.stopped {
			member.stopped, member.stoppedAt = true, e.now
			if member.parent != nil {
				e.stopping = append(e.stopping, member)
			}
		}
	}
	g.eachShardLocked(func(s *shard) { s.shut = true })
	outlives := func(entry *Entry) bool { return entry.is(Final) || entry.Group().outlivesStop(entry) }
	dropped = g.queuedLocked(func(entry *Entry) bool { return !outlives(entry) })
	// Backward, so that buckets only lose their last entry. The shards are shut, so their locks are not needed.
	for _, entry := range slices.Backward(append(slices.DeleteFunc(g.busyLocked(), outlives), dropped...)) {
		entry.end(terminated)
		if e.dequeueLocked(entry) {
			e.completeLocked(entry, nil)
		}
	}
	if abort {
		for _, w := range g.workersLocked() {
			w.Run.Cancel()
		}
	}
	e.unblockLocked(true)
	return dropped
}

func (g *Group) outlivesStop(entry *Entry) bool {
	switch {
	case g.aborted:
		return false
	case !entry.is(running) && entry.heldBack(): // nothing would ever start it
		return false
	case entry.is(Repeats):
		return g.engine.KeepPeriodic
	}
	return g.engine.KeepDelayed || g.engine.steadyDue(entry) <= g.stoppedAt
}

// finishLocked releases whoever waits for a stopped group, and reports whether it has drained.
func (g *Group) finishLocked() bool {
	e := g.engine
	// Queued work cannot start while every worker is waiting in Shutdown.
	stalled := g.queued == 0 || e.root.excused >= e.limit
	if stalled && g.running == g.excused && !simtime.Closed(g.quiet) {
		e.close(g.quiet)
	}
	if !g.drained() || simtime.Closed(g.done) {
		return g.drained()
	}
	if g.parent != nil {
		g.eachShardLocked(func(s *shard) { e.armLocked(s, never, never) })
		delete(e.groups, g)
	} else {
		e.rouseAllLocked()
		if e.workers > 0 {
			return true // the last worker to leave comes back here
		}
		e.alarm.closeLocked()
		if e.patrol.timer != nil {
			e.patrol.timer.Stop()
		}
	}
	e.close(g.done)
	return true
}

func (g *Group) drained() bool { return g.stopped && g.queued == 0 && g.running == 0 }

// Shutdown stops the group and waits for it, except for the run that calls it or
// that ctx belongs to. If ctx ends first, it aborts the group.
func (g *Group) Shutdown(ctx context.Context) error {
	e, caller, run := g.engine, goroutine.Current(), RunOf(ctx)
	e.mu.Lock()
	finished := g.done
	for _, w := range g.workersLocked() {
		if w.goroutine != caller && w.Run != run {
			continue
		}
		finished = g.quiet
		if !w.excused {
			w.excused = true
			w.Entry().Group().excuseLocked(+1)
		}
	}
	g.stopLocked(false)
	e.unlock()
	err := await(ctx, e.Clocks, finished, never)
	if err == nil {
		return nil
	}

	const listed = 10
	var names []string
	e.mu.Lock()
	left := slices.DeleteFunc(g.workersLocked(), func(w *Worker) bool { return w.excused && finished == g.quiet })
	for _, w := range left[:min(len(left), listed)] {
		names = append(names, w.Name())
	}
	dropped := len(g.stopLocked(true))
	e.unlock()
	if len(left) == 0 && dropped == 0 {
		return nil // only idle workers were still on their way out
	}
	return fmt.Errorf("shutdown cut short, with %d queued and %d still running %q: %w", dropped, len(left), names, err)
}

func (g *Group) excuseLocked(change int) {
	for ; g != nil; g = g.parent {
		g.excused += change
	}
}
