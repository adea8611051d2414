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

// stopLocked stops the group and its children, and returns the queued entries that this ended.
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
	dropped = g.queuedLocked((*Entry).cutOffByStop)
	// Backward, so that each bucket only ever loses its last entry, which is quickest.
	for _, entry := range slices.Backward(dropped) {
		e.endLocked(entry, shutDown)
	}
	for _, entry := range g.outOfQueueLocked() {
		if entry.cutOffByStop() {
			e.endLocked(entry, shutDown)
		}
	}
	if abort {
		for _, w := range g.workersLocked() {
			w.Call.Cancel()
		}
	}
	e.unblockLocked(true)
	return dropped
}

// cutOffByStop reports whether the entry's group has stopped, and the entry may not
// have the run that its plan asks for.
func (entry *Entry) cutOffByStop() bool {
	g := entry.Group()
	switch {
	case !g.stopped || entry.state == finishing:
		return false
	case g.aborted:
		return true
	case entry.is(untimed) && entry.state != running: // nothing will give it a time, so the shutdown would wait for ever
		return true
	case entry.is(repeats):
		return !g.engine.KeepPeriodic
	}
	return !g.engine.KeepDelayed && entry.due > g.stoppedAt
}

// windUpLocked is called for a stopped group after every change. It closes Group.quiet and
// Group.done when their time has come, and reports whether nothing of the group is left to run.
func (g *Group) windUpLocked() bool {
	e := g.engine
	// A task that calls Shutdown waits for queued entries too, unless every worker is
	// waiting in Shutdown: then none of those entries could ever start.
	noneCanStart := g.queued == 0 || e.root.excused >= e.limit
	if noneCanStart && g.running == g.excused && !simtime.Closed(g.quiet) {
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

// Shutdown stops the group and waits for it. If ctx ends first, it aborts the group.
//
// A task that waited for itself would never return. So the call that Shutdown is made
// from, or that ctx belongs to, is excused, and Shutdown waits only for the others.
func (g *Group) Shutdown(ctx context.Context) error {
	e, caller, call := g.engine, goroutine.Current(), CallOf(ctx)
	e.mu.Lock()
	finished := g.done
	for _, w := range g.workersLocked() {
		if w.goroutine != caller && w.Call != call {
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
