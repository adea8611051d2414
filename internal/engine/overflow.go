package engine

import (
	"container/list"
	"context"
	"fmt"
	"slices"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/internal/goroutine"
	"github.com/punctual/punctual/internal/guard"
)

// Overflow is an entry that found the queue full, in the hands of a policy.
type Overflow struct {
	task     Snapshot // as it was then
	settled  bool     // it was queued, run or refused
	err      error    // why it was refused
	admitted chan struct{}
	place    *list.Element // in Engine.blocked
}

func (e *Engine) fullLocked() bool { return e.Capacity > 0 && e.root.queued >= e.Capacity }

func (e *Engine) overflow(entry *Entry) (err error) {
	o := &Overflow{task: entry.Snapshot()}
	policy := e.OnOverflow
	if policy == nil {
		policy = (*Overflow).Full
	}
	guard.Try(context.Background(), func(context.Context) error { return policy(o) }, func(verdict error) {
		e.mu.Lock()
		defer e.unlock()
		if !o.settled {
			o.settled, o.err = true, verdict
			e.completeLocked(entry, o.Full())
		}
		err = o.err
	})
	return err
}

// Full returns the error for a full queue.
func (o *Overflow) Full() error {
	return fmt.Errorf("%w: the queue is full (capacity %d)", ErrRejected, o.task.Entry.engine().Capacity)
}

// Task describes the entry as it was when it found no room.
func (o *Overflow) Task() Snapshot { return o.task }

// tryLocked settles the entry if there is room now, or never will be.
func (o *Overflow) tryLocked() bool {
	if e := o.task.Entry.engine(); !o.settled && (!e.fullLocked() || o.task.Entry.Group().stopped) {
		o.settled, o.err = true, e.admitLocked(o.task.Entry)
	}
	return o.settled
}

// Wait queues the entry once there is room, first come first served.
func (o *Overflow) Wait(ctx context.Context) error {
	e, caller := o.task.Entry.engine(), goroutine.Current()
	e.mu.Lock()
	defer e.unlock()
	if o.tryLocked() {
		return o.err
	}
	if slices.ContainsFunc(e.crew, func(w *Worker) bool { return w.goroutine == caller }) {
		if e.blockedWorkers+1 >= e.limit {
			return fmt.Errorf("%w, and every worker would be waiting for room", o.Full())
		}
		e.blockedWorkers++
		defer func() { e.blockedWorkers-- }()
	}
	o.admitted, o.place = make(chan struct{}), e.blocked.PushBack(o)
	e.unlock()
	err := await(ctx, e.Clocks, o.admitted, never)
	e.mu.Lock()
	if o.settled {
		return o.err
	}
	e.blocked.Remove(o.place)
	return fmt.Errorf("%w: %w", o.Full(), err)
}

// unblockLocked settles the blocked entries that can be: those for which there
// is room or, with all, also those further back whose group has stopped.
func (e *Engine) unblockLocked(all bool) {
	for place := e.blocked.Front(); place != nil; {
		o, next := place.Value.(*Overflow), place.Next()
		if o.tryLocked() {
			e.blocked.Remove(place)
			e.close(o.admitted)
		} else if !all {
			return
		}
		place = next
	}
}

// RunNow runs a one-shot that is already due, and waits for it.
func (o *Overflow) RunNow() error {
	e := o.task.Entry.engine()
	e.mu.Lock()
	defer e.unlock()
	e.syncLocked()
	if o.tryLocked() {
		return o.err
	}
	if e.steadyDue(o.task.Entry) > e.now || o.task.Entry.is(Final|Held|Repeats) {
		return fmt.Errorf("%w, and the caller runs only one-shots that are due", o.Full())
	}
	o.settled = true
	returned := make(chan struct{})
	// A goroutine of its own, so that a Goexit cannot end the caller. It takes over the lock.
	go func() {
		defer e.close(returned)
		defer e.unlock()
		w := e.joinLocked(goroutine.Current())
		defer e.leaveLocked(w)
		e.claimLocked(w, o.task.Entry)
		e.runLocked(w)
	}()
	defer e.mu.Lock()
	return await(context.Background(), e.Clocks, returned, never)
}

// DiscardOldest queues the entry in place of the one that would run next.
func (o *Overflow) DiscardOldest() error {
	e := o.task.Entry.engine()
	var discarded []Snapshot
	reason := fmt.Errorf("%w; discarded to make room", o.Full())
	e.mu.Lock()
	for !o.tryLocked() {
		oldest := e.ready.peek()
		discarded = append(discarded, e.snapshotLocked(oldest))
		e.dequeueLocked(oldest)
		e.completeLocked(oldest, reason)
	}
	e.unlock()
	for _, s := range discarded {
		e.OnError.Report(e.Logger, errorhandling.Failure{Task: s.Name(), Planned: s.Time(), Attempt: 1, Err: reason})
	}
	return o.err
}
