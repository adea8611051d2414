package facade_test

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-co-op/gocron/v2"
	"pgregory.net/rapid"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/timeutil/cron"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

// This file draws a world: a clock, an executor and a schedule of any kind. It then
// takes random steps there, which are any helper with any options and any control call.
// world_model_test.go has the promises that must hold after each step.

func oneOf[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

func oneIn(t *rapid.T, label string, n int) bool { return rapid.IntRange(1, n).Draw(t, label) == n }

func someSeconds(t *rapid.T, label string, most int) time.Duration {
	return time.Duration(rapid.IntRange(1, most).Draw(t, label)) * sec
}

// drawOptions draws each TaskOption or leaves it out, and notes in the spec what the promises depend on.
func (w *world) drawOptions(t *rapid.T, spec *taskSpec) (opts []facade.TaskOption) {
	spec.overlap = oneOf(t, "overlap", w.usualOverlap, w.usualOverlap, w.usualOverlap, "wait", "skip", "allow", "replace")
	opts = append(opts, map[string]facade.TaskOption{
		"skip": facade.SkipOverlap(), "allow": facade.AllowOverlap(), "replace": facade.ReplaceOverlap(),
	}[spec.overlap])
	all := map[string]facade.TaskOption{
		"RunAllMissed":    facade.RunAllMissed(),
		"RunMissedWithin": facade.RunMissedWithin(15 * sec),
		"SkipMissed":      facade.SkipMissed(3 * sec),
		"Timeout":         facade.Timeout(17 * sec),
		"Retry":           facade.Retry(3, 4*sec),
		"Jitter":          facade.Jitter(12 * sec),
		"Immediately":     facade.Immediately(),
		"StartAt":         facade.StartAt(w.now().Add(25 * sec)),
		"EndAt":           facade.EndAt(w.now().Add(70 * sec)),
		"Limit":           facade.Limit(2),
		"In":              facade.In(time.FixedZone("east", 3600)),
		"Local":           facade.Local(),
		"Tags":            facade.Tags("some"),
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if oneIn(t, name, 4) {
			opts = append(opts, all[name])
			w.logf("  %s", name)
			spec.mayEnd = spec.mayEnd || name == "Limit" || name == "EndAt"
		}
	}
	return opts
}

// drawWorld must be called inside a synctest bubble.
func drawWorld(t *rapid.T) *world {
	w := newWorld(t)
	time.Sleep(time.Until(start))
	w.usualOverlap = oneOf(t, "usual overlap", "replace", "wait", "skip", "allow")
	w.workers = oneOf(t, "workers", 0, 0, 1, 2)
	quiet := slog.New(slog.DiscardHandler)
	opts := []facade.Option{
		facade.WithLocation(time.UTC), facade.WithLogger(quiet), facade.WithWorkers(w.workers),
		facade.WithErrorHandler(w.onError), facade.WithListener(w.onEvent), facade.WithMiddleware(passAttempt),
	}
	shared := []executor.Option{executor.WithLogger(quiet), executor.WithWorkers(w.workers), executor.WithErrorHandler(w.onError)}
	if oneIn(t, "fake clock", 2) {
		w.fake = fakeclock.New(start)
		opts, shared = append(opts, facade.WithClock(w.fake)), append(shared, executor.WithClock(w.fake))
	}
	switch w.replicas = oneOf(t, "replicas", "", "", "", "", "locker", "elector"); w.replicas {
	case "locker":
		opts = append(opts, facade.WithLocker(new(safeLocker)))
	case "elector":
		opts = append(opts, facade.WithElector(electorFunc(func() error { return nil })))
	}
	policies := map[string]executor.RejectionPolicy{
		"abort": executor.Abort, "block": executor.Block, "caller runs": executor.CallerRuns, "discard": executor.DiscardOldest,
		"hesitate": func(r *executor.Rejection) error { time.Sleep(sec); return executor.Abort(r) },
	}
	w.queue = oneOf(t, "executor", "own", "discard", "shared", "hesitate", "abort", "block", "caller runs")
	if policy := policies[w.queue]; policy != nil {
		shared = append(shared, executor.WithCapacity(oneOf(t, "capacity", 2, 1, 3)), executor.WithRejectionPolicy(policy))
	}
	if w.queue != "own" {
		shared = append(shared, oneOf(t, "after shutdown", nil, nil, executor.WithDelayedAfterShutdown(), executor.WithPeriodicAfterShutdown()))
		w.executor = executor.New(shared...)
		opts = append(opts, facade.WithExecutor(w.executor))
		w.neighbor = facade.New(facade.WithExecutor(w.executor))
	}
	w.schedule = facade.New(opts...)
	return w
}

// safeLocker is a plainLocker for several goroutines.
type safeLocker struct{ held sync.Map }

func (l *safeLocker) Lock(_ context.Context, key string) (gocron.Lock, error) {
	if _, taken := l.held.LoadOrStore(key, true); taken {
		return nil, errHeld
	}
	return unlocker(func() { l.held.Delete(key) }), nil
}

// onError uses the schedule from inside the error handler, as any method may be.
func (w *world) onError(failure errorhandling.Failure) {
	w.noteFailure(failure)
	_ = w.schedule.Sync("a tag that no task has")
	w.schedule.Tasks()
}

func (w *world) drawSpec(t *rapid.T, name string) (*taskSpec, []facade.TaskOption) {
	spec := &taskSpec{name: name, takes: oneOf(t, "takes", 100*sec, 0, 3*sec, 25*sec), fails: oneIn(t, "fails", 3)}
	opts := w.drawOptions(t, spec)
	w.logf("  %+v\n", *spec)
	w.noteSpec(spec)
	return spec, opts
}

// add calls a helper from one goroutine, or from two at once.
func (w *world) add(t *rapid.T) {
	s, d := w.schedule, someSeconds(t, "time", 20)
	name := oneOf(t, "name", "a", "a", "b", "c", "")
	spec, opts := w.drawSpec(t, name)
	if name != "" {
		opts = append(opts, facade.Name(name))
	}
	body, at := w.body(spec), w.now().Add(d)
	helper := oneOf(t, "helper",
		func() (*facade.Handle, error) { return s.AddEvery(d, body, opts...) },
		func() (*facade.Handle, error) { return s.AddDelay(d-sec, body, opts...) },
		func() (*facade.Handle, error) { return s.AddEvery(10*sec, body, opts...) },
		func() (*facade.Handle, error) { return s.AddCron("*/10 * * * * *", body, opts...) },
		func() (*facade.Handle, error) { return s.AddFixedDelay(d, body, opts...) },
		func() (*facade.Handle, error) { return s.AddDelayTask(at, body, opts...) },
		func() (*facade.Handle, error) { return s.AddEverySecondAfter(0, 15, body, opts...) },
		func() (*facade.Handle, error) { return s.AddFixedTime(12, 1, 0, body, opts...) },
		func() (*facade.Handle, error) { return s.AddCron("-", body, opts...) },
	)
	spec.addedTwice = name != "" && oneIn(t, "twice", 3)
	call := func() {
		if h, err := helper(); err == nil {
			w.noteAdded(spec, h)
		}
	}
	w.calls.Go(call)
	if spec.addedTwice {
		w.calls.Go(call)
	}
}

func (w *world) sync(t *rapid.T) {
	var specs []facade.Spec
	var drawn []*taskSpec
	for _, name := range []string{"x", "y", "z"} {
		if !oneIn(t, "left out", 3) {
			spec, opts := w.drawSpec(t, name)
			rule := must(cron.Parse(oneOf(t, "rule", "@every 10s", "*/20 * * * * *", "-")))
			specs, drawn = append(specs, facade.Spec{Name: name, Rule: rule, Task: w.body(spec), Options: opts}), append(drawn, spec)
		}
	}
	w.checkSync(specs, drawn)
}

// control makes a control call on a task, most often on one that is running.
func (w *world) control(t *rapid.T) {
	tasks := w.knownTasks()
	if len(tasks) == 0 {
		return
	}
	if running := slices.DeleteFunc(slices.Clone(tasks), (*taskModel).isIdle); len(running) > 0 && !oneIn(t, "any task", 3) {
		tasks = running
	}
	task := tasks[len(tasks)-1-rapid.IntRange(0, len(tasks)-1).Draw(t, "task")]
	h, d := task.handle, someSeconds(t, "time", 20)
	calls := map[string]func(){
		"Pause":           func() { w.setPaused(task, true); h.Pause() },
		"Resume":          func() { w.setPaused(task, false); h.Resume() },
		"Cancel":          func() { w.noteCancel(task, h.Cancel()) },
		"Interrupt":       func() { w.noteInterrupt(task); w.noteCancel(task, h.Interrupt()) },
		"RunNow":          func() { w.noteRunNow(); _ = h.RunNow() },
		"RescheduleDelay": func() { _ = h.RescheduleDelay(d) },
		"RescheduleEvery": func() { _ = h.RescheduleEvery(d) },
		"RescheduleCron":  func() { _ = h.RescheduleCron("*/15 * * * * *") },
		"Reschedule":      func() { _ = h.Reschedule(must(cron.Parse("-"))) },
	}
	// Several calls in a row reach states that one call seldom does.
	for range rapid.IntRange(1, 4).Draw(t, "calls") {
		name := oneOf(t, "call", append([]string{"Pause", "Cancel", "Resume"}, slices.Sorted(maps.Keys(calls))...)...)
		w.step(name+" "+h.Info().Name, calls[name], oneOf(t, "then wait", 21*sec, 0, 0))
	}
}

// controlAll makes a call that affects the whole schedule, or what is around it.
func (w *world) controlAll(t *rapid.T) {
	s := w.schedule
	calls := map[string]func(){
		"Pause all":     s.Pause,
		"Resume all":    s.Resume,
		"Resume again":  s.Resume,
		"RunNow tagged": func() { w.noteRunNow(); _ = s.Tagged("some").RunNow() },
	}
	if w.fake != nil {
		calls["Jump"] = func() { w.jump(oneOf(t, "by", 45*sec, -45*sec, -4*time.Hour)) }
	}
	if w.executor != nil {
		calls["a neighbor adds"] = func() { w.calls.Go(func() { _, _ = w.neighbor.AddDelay(30*sec, nothing) }) }
	}
	if oneIn(t, "may stop", 6) {
		calls["Stop"] = s.Stop
		if w.executor != nil {
			calls["Stop the executor"] = w.executor.Stop
		}
	}
	name := oneOf(t, "call", slices.Sorted(maps.Keys(calls))...)
	w.step(name, calls[name], 0)
}

func TestPromisesHoldInAnyWorld(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// A goroutine that waits for a mutex stops a bubble for good, so this timer is outside it.
		var trail strings.Builder
		defer time.AfterFunc(time.Minute, func() { panic("a call never returned, after:\n" + trail.String()) }).Stop()
		rapid.SyncTest(t, func(t *rapid.T) {
			w := drawWorld(t)
			w.trail = &trail
			fmt.Fprintln(w.trail, "executor:", w.queue, "workers:", w.workers, "replicas:", w.replicas, "fake clock:", w.fake != nil)
			defer w.end()
			for range 40 {
				switch oneOf(t, "step", "control", "add", "wait", "add", "control all", "sync") {
				case "add":
					w.step("add", func() { w.add(t) }, 0)
				case "sync":
					w.step("Sync", func() { w.sync(t) }, 0)
				case "wait":
					w.step("wait", synctest.Wait, someSeconds(t, "wait", 40))
				case "control":
					w.control(t)
				default:
					w.controlAll(t)
				}
			}
		})
	})
}
