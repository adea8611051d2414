package facade_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

// world is a schedule, and a model of what it has promised. world_test.go draws one.
type world struct {
	t                  *rapid.T
	trail              *strings.Builder // the steps so far
	schedule, neighbor *facade.Schedule
	executor           *executor.ScheduledExecutor // nil if the schedule has its own
	fake               *fakeclock.Clock            // nil for real workers on the bubble's time
	workers            int
	queue, replicas    string
	usualOverlap       string
	calls              sync.WaitGroup // those that may block

	mu         sync.Mutex
	broken     []string // promises
	tasks      []*taskModel
	mayOverlap map[string]bool // names that have had AllowOverlap
	inside     map[string]int  // bodies under way, by name
	discards   int
	seen       map[facade.Run]bool
	manual     map[int64]bool // the times of RunNow calls
	events     map[facade.EventKind]int
	bodies     int
	jumped     bool
	ending     bool
}

// taskSpec is one call of a helper, or one spec of a Sync.
type taskSpec struct {
	name, overlap string
	takes         time.Duration
	fails         bool
	addedTwice    bool
	mayEnd        bool       // it has an option that can leave it no further run
	task          *taskModel // nil until the call has returned
}

// taskModel is what is known of one handle.
type taskModel struct {
	handle      *facade.Handle
	paused      bool
	ended       bool // it was no longer listed after an earlier step
	prevented   bool // Cancel has said that it prevented a run
	interrupted bool
}

func (m *taskModel) isIdle() bool { return m.handle.Info().Running == 0 }

func newWorld(t *rapid.T) *world {
	return &world{
		t: t, mayOverlap: map[string]bool{}, inside: map[string]int{},
		seen: map[facade.Run]bool{}, manual: map[int64]bool{}, events: map[facade.EventKind]int{},
	}
}

// promise notes a promise that is broken. It needs world.mu.
func (w *world) promise(holds bool, promise string) {
	if !holds {
		w.broken = append(w.broken, promise)
	}
}

func (w *world) locked(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

func (w *world) logf(format string, args ...any) {
	w.locked(func() { fmt.Fprintf(w.trail, format, args...) })
}

func (w *world) now() time.Time {
	if w.fake != nil {
		return w.fake.Now()
	}
	return time.Now()
}

func (w *world) pass(d time.Duration) {
	if w.fake != nil {
		w.fake.Advance(d)
	} else {
		time.Sleep(d)
		synctest.Wait()
	}
}

func (w *world) jump(d time.Duration) {
	w.logf("  by %v\n", d)
	w.locked(func() { w.jumped = true })
	w.fake.Jump(d)
}

// step makes a call, lets time pass, and checks the promises. Each step takes at least a
// nanosecond, so that the runs of different steps have different planned times.
func (w *world) step(name string, call func(), wait time.Duration) {
	w.logf("%s, then wait %v\n", name, wait)
	call()
	w.pass(0)
	w.checkTasks()
	w.pass(wait + 1)
	w.checkTasks()
}

func (w *world) knownTasks() (tasks []*taskModel) {
	w.locked(func() { tasks = slices.Clone(w.tasks) })
	return tasks
}

func (w *world) noteSpec(spec *taskSpec) {
	w.locked(func() {
		w.mayOverlap[spec.name] = w.mayOverlap[spec.name] || spec.overlap == "allow" || spec.name == ""
	})
}

func (w *world) noteAdded(spec *taskSpec, h *facade.Handle) {
	w.locked(func() {
		i := slices.IndexFunc(w.tasks, func(m *taskModel) bool { return m.handle == h })
		if i < 0 {
			i, w.tasks = len(w.tasks), append(w.tasks, &taskModel{handle: h})
		}
		if !spec.addedTwice { // else its body may belong to two tasks
			spec.task = w.tasks[i]
		}
	})
}

func (w *world) setPaused(m *taskModel, paused bool) { w.locked(func() { m.paused = paused }) }
func (w *world) noteInterrupt(m *taskModel)          { w.locked(func() { m.interrupted = true }) }
func (w *world) noteRunNow()                         { w.locked(func() { w.manual[w.now().UnixNano()] = true }) }

func (w *world) noteCancel(m *taskModel, prevented bool) {
	w.locked(func() {
		w.promise(!prevented || !m.ended, "Cancel prevents nothing of a task that had ended")
		m.prevented = m.prevented || prevented
	})
}

func (w *world) noteFailure(failure errorhandling.Failure) {
	w.locked(func() {
		if errors.Is(failure.Err, executor.ErrRejected) {
			w.discards++
		}
	})
}

func (w *world) onEvent(event facade.Event) { w.locked(func() { w.events[event.Kind]++ }) }

type attemptKey struct{}

func passAttempt(ctx context.Context, run facade.Run, next facade.Task) error {
	return next(context.WithValue(ctx, attemptKey{}, run))
}

// body returns a task that checks the promises about its own start and end.
func (w *world) body(spec *taskSpec) facade.Task {
	return func(ctx context.Context) error {
		w.locked(func() { w.checkStart(spec, ctx.Value(attemptKey{}).(facade.Run)) })
		err := executor.Sleep(ctx, spec.takes)
		w.locked(func() {
			w.inside[spec.name]--
			if m := spec.task; errors.Is(context.Cause(ctx), context.Canceled) && m != nil && !m.interrupted && !w.ending {
				w.promise(!m.ended, "a run is not canceled for a replacement that can never start")
			}
		})
		if err == nil && spec.fails {
			return errBoom
		}
		return err
	}
}

func (w *world) checkStart(spec *taskSpec, run facade.Run) {
	fmt.Fprintf(w.trail, "  starts: %+v\n", run)
	w.bodies++
	w.inside[spec.name]++
	w.promise(w.inside[spec.name] == 1 || w.mayOverlap[spec.name], "the runs of one name do not overlap")
	busy := 0
	for _, n := range w.inside {
		busy += n
	}
	w.promise(w.workers == 0 || busy <= w.workers || w.queue == "caller runs", "no more tasks run at once than there are workers")
	if !w.jumped {
		run.Planned = run.Planned.UTC()
		w.promise(!w.now().Before(run.Planned), "no run is early")
		// Two adds that take effect at one instant may each ask for a run at once.
		addsMayCoincide := spec.addedTwice || w.queue == "block"
		w.promise(!w.seen[run] || !run.Named || addsMayCoincide, "no planned time runs twice")
		w.seen[run] = true
	}
	// An attempt that waits for other replicas began before its body is called.
	if m := spec.task; m != nil && w.replicas == "" {
		w.promise(!m.ended, "a task that has ended starts no attempt")
		w.promise(!m.paused || run.Attempt > 1 || w.manual[run.Planned.UnixNano()] || w.jumped, "a paused task starts no planned run")
	}
}

// checkTasks is called when everything is at rest.
func (w *world) checkTasks() {
	listed, stats := w.schedule.All(), w.schedule.Stats()
	w.locked(func() {
		for _, m := range w.tasks {
			info := m.handle.Info()
			m.ended = !slices.Contains(listed, m.handle)
			w.promise(isDone(m.handle.Done()) == (m.ended && info.Running == 0), "a task is done exactly when it has ended and does not run")
			w.promise(!m.ended || info.Next.IsZero(), "a task that has ended has no next time")
			if idle := stats.Running == 0 && w.replicas == ""; idle && !info.Next.IsZero() {
				w.promise(info.Next.After(w.now()), "a task that is due starts, as "+info.Name+" did not")
			}
		}
	})
	w.report()
}

func (w *world) report() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.broken) > 0 && !w.t.Failed() {
		w.t.Fatalf("broken promises: %q, after:\n%s", w.broken, w.trail)
	}
}

// checkSync calls Sync, which must do all or nothing.
func (w *world) checkSync(specs []facade.Spec, drawn []*taskSpec) {
	describe := func() (tasks []string) {
		for _, h := range w.schedule.Tagged("file") {
			tasks = append(tasks, h.Info().Name+" "+h.Info().Schedule)
		}
		return slices.Sorted(slices.Values(tasks))
	}
	before, returned := describe(), make(chan error, 1)
	w.calls.Go(func() { returned <- w.schedule.Sync("file", specs...) })
	synctest.Wait()
	for waited := 0; len(returned) == 0 && waited < 10; waited++ { // for a rejection policy that takes its time
		w.pass(sec)
		before = nil
	}
	if len(returned) == 0 {
		w.locked(func() { w.promise(false, "Sync does not wait for room") })
		return
	}
	err, after := <-returned, describe()
	if err != nil {
		w.locked(func() { w.promise(before == nil || slices.Equal(before, after), "a Sync that fails changes nothing") })
		return
	}
	found := 0
	for _, spec := range drawn {
		if h, exists := w.schedule.Lookup(spec.name); exists {
			w.noteAdded(spec, h)
			found++
		} else {
			w.locked(func() { w.promise(spec.mayEnd, "a Sync that succeeds leaves a task for each spec") })
		}
	}
	w.locked(func() { w.promise(len(after) == found, "a Sync that succeeds leaves no other task with the tag") })
}

// end shuts everything down, and checks that every accepted task has an outcome.
func (w *world) end() {
	w.locked(func() { w.ending = true })
	now, cancel := context.WithCancel(context.Background())
	cancel()
	_ = w.schedule.Shutdown(now)
	if w.executor != nil {
		w.executor.ShutdownNow()
	}
	w.pass(5 * time.Minute)
	w.calls.Wait()
	w.locked(func() {
		w.promise(isDone(w.schedule.Done()), "a schedule that is shut down gets done")
		rejected := 0
		for _, m := range w.tasks {
			err := m.handle.Wait(now)
			w.promise(isDone(m.handle.Done()), "every accepted task completes")
			w.promise(!m.prevented || errors.Is(err, executor.ErrCanceled), "a task whose run Cancel prevented says so")
			if errors.Is(err, executor.ErrRejected) {
				rejected++
			}
		}
		w.promise(rejected <= w.discards, "a task that was accepted is not dropped without a report")
		ended := w.events[facade.Finished] + w.events[facade.Failed]
		w.promise(w.events[facade.Started] == w.bodies && ended == w.bodies, "each attempt has one event for its start and one for its end")
	})
	w.report()
}
