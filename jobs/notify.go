package jobs

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// OnEnd adds a hook that hears of each run whose end this scheduler has stored,
// in whatever state: [Failed] is the final failure. It is called after the
// commit, for different runs at the same time, and not at all if the process
// dies in between.
func (s *Scheduler) OnEnd(hook func(Run)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hooks = append(slices.Clip(s.hooks), hook)
}

// notify calls notice after the commit, when new runs have their IDs.
func (l *ledger) notify(notice func()) { l.notices = append(l.notices, notice) }

func (l *ledger) notifyEnd(r *openRun) {
	l.s.mu.Lock()
	hooks := l.s.hooks
	l.s.mu.Unlock()
	for _, hook := range hooks {
		l.notify(func() { errorhandling.Shield(l.s.logger, "OnEnd hook", func() { hook(publicRun(r.Run)) }) })
	}
}

func (l *ledger) notifyEvent(r *openRun, kind facade.EventKind, err error) {
	if len(l.s.listeners) > 0 {
		event := facade.Event{Run: eventRun(r.Run), Kind: kind, Time: l.now, Count: r.Count, Err: err}
		l.notify(func() { l.s.emit(event) })
	}
}

// notifyRemote tells of a remote attempt's start only with its end, since one
// node may see the first and another the second.
func (l *ledger) notifyRemote(r *openRun, attempt *storage.Attempt, o outcome) {
	if len(l.s.listeners) == 0 && o.state != Failed {
		return
	}
	var err error
	if o.state != Succeeded {
		err = cmp.Or(o.err, errors.New(cmp.Or(o.message, string(o.state))))
	}
	started := facade.Event{
		Run: eventRun(r.Run), Kind: facade.Started, Time: attempt.Started, Lateness: attempt.Started.Sub(r.DueAt), Count: 1,
	}
	l.notify(func() {
		if o.state == Skipped {
			started.Kind, started.Attempt, started.Err = facade.Skipped, 0, err
			l.s.emit(started)
			return
		}
		l.s.emit(started)
		l.s.emitEnd(started, attempt.Ended, err)
		if o.state == Failed {
			l.s.report(r.ID, started.Run, err)
		}
	})
}

func eventRun(r *storage.Run) facade.Run {
	return facade.Run{Task: r.Job, Named: true, Planned: r.Planned, Attempt: r.Attempt}
}

func (s *Scheduler) emit(event facade.Event) {
	for _, listener := range s.listeners {
		errorhandling.Shield(s.logger, "listener", func() { listener(event) })
	}
}

func (s *Scheduler) emitEnd(event facade.Event, ended time.Time, err error) {
	event.Kind, event.Duration, event.Time, event.Err = facade.Finished, ended.Sub(event.Time), ended, err
	if err != nil {
		event.Kind = facade.Failed
	}
	s.emit(event)
}

// report takes the ID 0 for a failure that has no run.
func (s *Scheduler) report(runID int64, run facade.Run, err error) {
	logger := s.logger
	if runID != 0 {
		logger = logger.With("run", runID)
	}
	s.onError.Report(logger, errorhandling.Failure{Task: run.Task, Planned: run.Planned, Attempt: run.Attempt, Err: err})
}

// neighbors are the nodes of this process, by the identity of their store. They
// hear of a change at once; other nodes find it at their next poll.
var neighbors struct {
	sync.Mutex
	nodes map[string][]*node
}

func joinNeighbors(n *node) (leave func()) {
	identity := n.s.store.Identity()
	neighbors.Lock()
	defer neighbors.Unlock()
	if neighbors.nodes == nil {
		neighbors.nodes = map[string][]*node{}
	}
	neighbors.nodes[identity] = append(slices.Clip(neighbors.nodes[identity]), n)
	return func() {
		neighbors.Lock()
		defer neighbors.Unlock()
		neighbors.nodes[identity] = slices.DeleteFunc(slices.Clone(neighbors.nodes[identity]), func(other *node) bool { return other == n })
		if len(neighbors.nodes[identity]) == 0 {
			delete(neighbors.nodes, identity)
		}
	}
}

// announce passes on what a committed ledger holds for others.
func (s *Scheduler) announce(l *ledger) {
	wakes := map[string]time.Time{}
	for _, j := range l.entries {
		if !j.WakeAt.IsZero() && (!j.WakeAt.Equal(j.stored.WakeAt) || j.edited) {
			wakes[j.Queue] = earliest(wakes[j.Queue], j.WakeAt)
		}
	}
	neighbors.Lock()
	nodes := neighbors.nodes[s.store.Identity()]
	neighbors.Unlock()
	for _, n := range nodes {
		n.cancelAttempts(l.canceled)
		for queue, at := range wakes {
			if n.s.handler(queue) != nil {
				n.wakeAt(at)
			}
		}
	}
	for _, notice := range l.notices {
		s.deliver(notice)
	}
}

// deliver keeps the user's code away from the goroutines that write to the store.
func (s *Scheduler) deliver(notice func()) {
	if n := s.node.Load(); n != nil {
		if _, err := n.workers.Submit(func(context.Context) error { notice(); return nil }); err == nil {
			return
		}
	}
	go notice()
}
