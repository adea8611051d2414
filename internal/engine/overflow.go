package engine

import (
	"container/list"
	"context"
	"fmt"
	"slices"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/internal/event"
	"github.com/punctual/punctual/internal/goroutine"
	"github.com/punctual/punctual/internal/guard"
)

// Overflow is a new entry that found the queue full, in the hands of a rejection policy.
type Overflow struct {
	submission Submission
	task       Snapshot // as it was then
	settled    bool     // it was queued, run or refused
	err        error    // why it was refused
	admitted   chan struct{}
	place      *list.Element // in Engine.blocked
}

func (e *Engine) errFull() error {
	return fmt.Errorf("%w: the queue is full (capacity %d)", ErrRejected, e.Capacity)
}

// overflowAndUnlock asks the rejection policy about an entry for which there is no room.
func (e *Engine) overflowAndUnlock(s Submission) (err error) {
	s.Entry.note(s.Plan, e.dueOf(s.Plan)) // so that the policy can ask for its time
	o := &Overflow{submission: s, task: e.snapshotLocked(s.Entry)}
	e.unlock()
	policy := e.OnOverflow
	if policy == nil {
		policy = (*Overflow).Full
	}
	guard.Try(context.Background(), func(context.Context) error { return policy(o) }, func(verdict error) {
		e.mu.Lock()
		defer e.unlock()
		if !o.settled {
			o.settled, o.err = true, verdict
			e.endLocked(s.Entry, rejected)
		}
		err = o.err
	})
	return err
}

// Full returns the error for a full queue.
func (o *Overflow) Full() error { return o.task.Entry.engine().errFull() }

// Task describes the entry as it was when it found no room.
func (o *Overflow) Task() Snapshot { return o.task }

// trySettleLocked admits or refuses the entry, unless it still lacks room. It reports
// whether the entry is settled.
func (o *Overflow) trySettleLocked() bool {
	if e := o.task.Entry.engine(); !o.settled && !e.lacksRoomLocked(o.task.Entry) {
		o.settled, o.err = true, e.admitLocked(o.submission)
	}
	return o.settled
}

// Wait queues the entry once there is room, first come first served.
func (o *Overflow) Wait(ctx context.Context) error {
	e, caller := o.task.Entry.engine(), goroutine.Current()
	e.mu.Lock()
	defer e.unlock()
	if o.trySettleLocked() {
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

// unblockLocked settles blocked entries in turn, until one still lacks room. With all
// it goes on past that one, to refuse those further back whose group has stopped.
func (e *Engine) unblockLocked(all bool) {
	for place := e.blocked.Front(); place != nil; {
		o, next := place.Value.(*Overflow), place.Next()
		if o.trySettleLocked() {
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
	if o.trySettleLocked() {
		return o.err
	}
	entry, plan := o.task.Entry, o.submission.Plan
	if e.dueOf(plan) > e.now || plan.Repeats {
		return fmt.Errorf("%w, and the caller runs only one-shots that are due", o.Full())
	}
	o.settled = true
	entry.note(plan, e.dueOf(plan))
	entry.Group().takeNameLocked(entry)
	returned := make(chan struct{})
	// The task gets a goroutine of its own, so that a Goexit in it cannot end the caller.
	// That goroutine takes over Engine.mu from this one, which locks it again to return.
	go func() {
		defer e.close(returned)
		defer e.unlock()
		w := e.joinLocked(goroutine.Current())
		defer e.leaveLocked(w)
		e.claimLocked(w, entry)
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
	for !o.trySettleLocked() {
		oldest := e.ready.peek()
		discarded = append(discarded, e.snapshotLocked(oldest))
		e.endLocked(oldest, rejected)
	}
	e.unlock()
	for _, s := range discarded {
		event.Report(e.OnError, e.Logger, errorhandling.Failure{Task: s.Name(), Planned: s.Time(), Attempt: 1, Err: reason})
	}
	return o.err
}
