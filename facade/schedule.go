package facade

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/internal/engine"
	"github.com/punctual/punctual/internal/replica"
)

// Schedule is a set of scheduled tasks. Make one with [New].
type Schedule struct {
	settings
	engine *engine.Engine
	group  *engine.Group
	paused atomic.Bool
	patrol patrol
	peers  *replica.Peers
	around Middleware // the middleware, chained; nil if there is none

	namesMu sync.Mutex // taken last, after any other lock
	names   map[string]*task
}

// New returns a schedule that is ready at once.
func New(opts ...Option) *Schedule {
	s := &Schedule{names: map[string]*task{}}
	for _, opt := range opts {
		if opt != nil {
			opt(&s.settings)
		}
	}
	s.location = cmp.Or(s.location, time.Local)
	if len(s.middleware) > 0 {
		s.around = Chain(s.middleware...)
	}
	if s.executor == nil {
		s.engine = engine.New(engine.Config{
			Clock: s.clock, Workers: s.workers, OnError: s.onError, Logger: s.logger, Adopt: (*adopter)(s),
		})
		s.group = s.engine.Root()
	} else {
		s.engine = (*engine.Engine)(s.executor)
		s.group = s.engine.NewGroup((*adopter)(s))
	}
	s.clock, s.logger = s.engine.Clock, cmp.Or(s.logger, s.engine.Logger)
	if s.onError == nil {
		s.onError = s.engine.OnError
	}
	s.peers = replica.New(replica.Config{Locker: s.locker, Elector: s.elector, Clock: s.clock, Logger: s.logger, OnError: s.onError})
	return s
}

// Stop begins the shutdown and never waits. New tasks are refused. Running
// tasks, and one-shots that are already due, finish with their contexts intact.
// The rest complete with executor.ErrShutdown.
func (s *Schedule) Stop() { s.group.Stop() }

// Shutdown is Stop, and then waits for Done. If ctx ends first, it cancels the
// running contexts and returns an error that wraps the context's and names what
// still runs. Given a task's own context, it does not wait for that task.
func (s *Schedule) Shutdown(ctx context.Context) error {
	defer s.peers.Close()
	return s.group.Shutdown(ctx)
}

// Done is closed once the schedule has stopped and its last run has returned.
func (s *Schedule) Done() <-chan struct{} { return s.group.Done() }

// Stats returns the counts of the executor underneath.
func (s *Schedule) Stats() executor.Stats { return executor.Stats(s.engine.Stats()) }

// Pause holds back every task, including those added later, until Resume.
// Runs under way finish.
func (s *Schedule) Pause() {
	s.paused.Store(true)
	eachTask(s.group.List(), (*task).replan)
}

// Resume undoes Pause, with no burst. Tasks paused by their own handles stay paused.
func (s *Schedule) Resume() {
	if s.paused.Swap(false) {
		eachTask(s.group.List(), func(t *task) { t.change(t.skipPausedLocked) })
	}
}

// eachTask leaves out plain one-shots, which look at the pause when they are due
// and have no time by which to end. A shutdown must not wait for that, though.
func eachTask(entries []*engine.Entry, visit func(*task)) {
	for _, entry := range entries {
		if snapshot := entry.Snapshot(); snapshot.Driver != nil || snapshot.Repeats || entry.Closed() != nil {
			visit(entry.Adopt().(*task))
		}
	}
}

// Lookup returns the task with this name, unless there is none or it has ended.
func (s *Schedule) Lookup(name string) (*Handle, bool) {
	t := s.named(name)
	if t == nil || t.entry.Snapshot().Ending {
		return nil, false
	}
	return (*Handle)(t.entry), true
}

func (s *Schedule) named(name string) *task {
	s.namesMu.Lock()
	defer s.namesMu.Unlock()
	return s.names[name]
}

// rename gives name to next, or to nobody, if previous has it.
func (s *Schedule) rename(name string, previous, next *task) bool {
	s.namesMu.Lock()
	defer s.namesMu.Unlock()
	if s.names[name] != previous {
		return false
	}
	if next == nil {
		delete(s.names, name)
	} else {
		s.names[name] = next
	}
	return true
}
