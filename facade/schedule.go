package facade

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/internal/clocks"
	"github.com/punctual/punctual/internal/engine"
	"github.com/punctual/punctual/internal/gauge"
	"github.com/punctual/punctual/internal/memo"
	"github.com/punctual/punctual/internal/replica"
	"github.com/punctual/punctual/timeutil"
)

// Schedule is a set of scheduled tasks. Make one with [New].
type Schedule struct {
	watchable //nolint:unused // its method is called through gauge.Watchable
	settings
	engine   *engine.Engine
	group    *engine.Group
	clocks   *clocks.Pair
	peers    *replica.Peers // nil with neither a locker nor an elector
	defaults policy         // of a task with no options

	paused      atomic.Bool
	warnedUntil atomic.Int64 // the steady time up to which its allowance of warnings is spent
	syncing     sync.Mutex   // held by Sync

	// Tasks that have equal ones share these, which saves memory and parsing.
	policies    memo.Table[policy, policy]
	definitions memo.Table[definition, definition] // those with no calendar
	crons       memo.Table[string, timing]
	times       memo.Table[timeutil.TimeOfDay, timing]
	alignments  memo.Table[int, timing]
	hourly      timing
}

// watchable lets a metrics.Collector watch a schedule.
type watchable = gauge.ByStats //nolint:unused // see the field

// New returns a schedule that is ready at once.
func New(opts ...Option) *Schedule {
	s := new(Schedule)
	for _, opt := range opts {
		if opt != nil {
			opt(&s.settings)
		}
	}
	s.defaults = policy{schedule: s, location: cmp.Or(s.location, time.Local)}
	s.hourly = s.toRemember(timeutil.Hourly(), time.Second)
	out := &s.emitter
	group := engine.GroupConfig{Logger: out.Logger, DriversBegin: true}
	if s.executor == nil {
		s.engine = engine.New(engine.Config{Clock: s.clock, Workers: s.workers, OnError: out.OnError, Logger: out.Logger}, group)
		s.group = s.engine.Root()
	} else {
		s.engine = engine.Of(s.executor)
		s.group = s.engine.NewGroup(group)
	}
	s.clock, s.clocks = s.engine.Clock, s.engine.Clocks
	out.Logger = cmp.Or(out.Logger, s.engine.Logger)
	if out.OnError == nil {
		out.OnError = s.engine.OnError
	}
	s.peers = replica.New(replica.Config{Locker: s.locker, Elector: s.elector, Clock: s.clock, Logger: out.Logger, OnError: out.OnError})
	return s
}

// now reads the clocks. Reading the wall clock is slow beside the rest of an add, so
// unless wall is true, its time is worked out from the steady clock.
func (s *Schedule) now(wall bool) clocks.Instant {
	if wall {
		return s.clocks.Now()
	}
	return s.clocks.Recent()
}

// Stop begins the shutdown and never waits. New tasks are refused. Running
// tasks, and one-shots that are already due, finish with their contexts intact.
// The rest complete with executor.ErrShutdown.
func (s *Schedule) Stop() { s.group.Stop() }

// Shutdown is Stop, and then waits for Done. If ctx ends first, it cancels the
// running contexts and returns an error that wraps the context's and names what
// still runs. Called from a task, or from its listener, middleware or error
// handler, or given a task's own context, it does not wait for that task.
//
// With a locker whose locks do not expire, it also waits, for about a minute at most,
// until it can give back those that it still holds.
func (s *Schedule) Shutdown(ctx context.Context) error {
	defer s.peers.Close(ctx)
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
	s.group.Each(func(entry engine.Snapshot) { taskOf(entry.Entry).replan() })
}

// Resume undoes Pause, with no burst. Tasks paused by their own handles stay paused.
func (s *Schedule) Resume() {
	if !s.paused.Swap(false) {
		return
	}
	for _, h := range s.All() {
		func() {
			e := h.task().edit()
			defer e.unlock()
			e.resume()
		}()
	}
}

// Lookup returns the task with this name, unless there is none or it has ended.
func (s *Schedule) Lookup(name string) (*Handle, bool) {
	t := s.lookup(name)
	return (*Handle)(t), t != nil
}

func (s *Schedule) lookup(name string) *task {
	if name == "" {
		return nil
	}
	if entry := s.group.Lookup(name); entry != nil {
		return taskOf(entry)
	}
	return nil
}
