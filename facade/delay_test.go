package facade_test

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

func TestABareDelayCanBeAskedAndControlledAtAnyStage(t *testing.T) {
	f := setup(t)
	e := executor.New(executor.WithClock(f.clock))
	defer e.Stop()
	var failures int
	s := facade.New(facade.WithExecutor(e), facade.WithErrorHandler(func(errorhandling.Failure) { failures++ }))
	untouched, again := must(s.AddDelay(sec, f.taking(5*sec))), must(s.AddDelay(sec, f.taking(5*sec)))
	failed, held := must(s.AddDelay(sec, f.failing(errBoom))), must(s.AddDelay(20*sec, f.taking()))
	brief := must(s.AddDelay(0, f.taking(sec/2)))
	f.clock.Advance(2 * sec)
	assert.Equal(t, []int{0, 1, 1}, []int{s.Tasks()[0].Running, s.Tasks()[1].Running, s.Tasks()[2].Running})
	require.NoError(t, again.RunNow())
	f.clock.Advance(10 * sec)
	s.Pause()
	f.clock.Advance(time.Minute)

	assert.Equal(t, []float64{0, 1, 1, 1, 6}, f.began)
	info := untouched.Info()
	assert.Equal(t, []any{1, start.Add(sec), 5 * sec}, []any{info.Runs, info.LastRun, info.LastDuration})
	assert.Equal(t, 2, again.Info().Runs)
	assert.Equal(t, sec/2, brief.Info().LastDuration)
	assert.ErrorIs(t, failed.Wait(t.Context()), errBoom)
	assert.Equal(t, []int{1, 1}, []int{failures, failed.Info().Failures})
	s.Resume()
	assert.NoError(t, held.Wait(t.Context()))
}

func TestABareDelayHasNoNextTimeDuringAPause(t *testing.T) {
	f := setup(t)
	at := start.Add(time.Minute)
	for _, h := range []*facade.Handle{must(f.AddDelay(time.Minute, nothing)), must(f.AddDelayTask(at, nothing))} {
		f.Pause()
		assert.Zero(t, h.Next())
		assert.Zero(t, h.Info().Next)
		f.Resume()
		assert.Equal(t, at, h.Next())
	}
}

func TestADateFollowsTheWallClockWhetherOrNotItIsLookedAt(t *testing.T) {
	f := setup(t)
	s := facade.New(facade.WithClock(f.clock))
	defer s.Stop()
	at := start.Add(time.Hour)
	untouched, resumed := must(s.AddDelayTask(at, f.taking(sec))), must(s.AddDelayTask(at, f.taking(sec)))
	resumed.Pause()
	resumed.Resume()
	f.clock.Jump(time.Hour + 5*sec)
	f.clock.Advance(time.Minute)
	assert.Equal(t, []float64{3600, 3600}, f.planned)
	for _, info := range []facade.Info{untouched.Info(), resumed.Info()} {
		assert.Equal(t, []any{1, at.Add(5 * sec)}, []any{info.Runs, info.LastRun})
	}
}

// An option that changes nothing gives the task another definition, but no other behavior.
func TestABareDelayIsLikeOneWithOptions(t *testing.T) {
	type side struct {
		*fixture
		handle *facade.Handle
	}
	rapid.Check(t, func(rt *rapid.T) {
		delay := time.Duration(rapid.IntRange(0, 200).Draw(rt, "delay")) * sec
		takes := rapid.SliceOfN(rapid.SampledFrom([]float64{0, 0, 0.25, 3.25, 12.25, 31.25, 90.25}), 1, 6).Draw(rt, "takes")
		failsAt := rapid.IntRange(1, 20).Draw(rt, "fails at")
		var sides []side
		for _, opts := range [][]facade.TaskOption{nil, {facade.Timeout(0)}} {
			f := setupUnheard(t, fakeclock.New(start))
			body := func(ctx context.Context) error {
				err := f.taking(seconds(takes[len(f.began)%len(takes)]))(ctx)
				if len(f.began) == failsAt {
					return errBoom
				}
				return err
			}
			sides = append(sides, side{f, must(f.AddDelay(delay, body, opts...))})
		}
		actions := map[string]func(side){
			"pause all":  func(s side) { s.Pause() },
			"resume all": func(s side) { s.Resume() },
			"pause":      func(s side) { s.handle.Pause() },
			"resume":     func(s side) { s.handle.Resume() },
			"run now":    func(s side) { _ = s.handle.RunNow() },
			"same":       func(s side) { _ = s.handle.RescheduleEvery(10 * sec) },
			"other":      func(s side) { _ = s.handle.RescheduleEvery(7 * sec) },
			"put off":    func(s side) { _ = s.handle.RescheduleDelay(50 * sec) },
			"jump":       func(s side) { s.clock.Jump(time.Hour) },
			"cancel":     func(s side) { s.handle.Cancel() },
			"interrupt":  func(s side) { s.handle.Interrupt() },
			"stop":       func(s side) { s.Stop() },
		}
		names := slices.Concat(slices.Sorted(maps.Keys(actions)), make([]string, 5))
		observe := func(s side) []any {
			infos := append(s.Tasks(), s.handle.Info())
			for i := range infos {
				infos[i].Handle = nil
			}
			return []any{s.began, s.planned, s.failures, infos, isDone(s.handle.Done()),
				strings.Count(s.log.String(), "missed runs"), strings.Count(s.log.String(), "still running")}
		}
		for range 12 {
			wait, name := time.Duration(rapid.IntRange(0, 40).Draw(rt, "wait"))*sec+1, rapid.SampledFrom(names).Draw(rt, "action")
			for _, s := range sides {
				if s.clock.Advance(wait); name != "" {
					actions[name](s)
				}
				s.clock.Advance(0)
			}
			require.Equal(rt, observe(sides[1]), observe(sides[0]))
		}
	})
}

func TestACallerRunsABareDelayWhoeverControlsItMeanwhile(t *testing.T) {
	e := executor.New(executor.WithCapacity(1), executor.WithRejectionPolicy(executor.CallerRuns))
	must(e.Schedule(time.Hour, nothing))
	s := facade.New(facade.WithExecutor(e))
	var meddler sync.WaitGroup
	meddler.Go(func() {
		for !isDone(s.Done()) {
			s.All().Resume()
		}
	})
	const n = 5000
	runs := 0
	for range n {
		must(s.AddDelay(0, facade.Func(func() { runs++ })))
	}
	require.NoError(t, e.Shutdown(t.Context()))
	meddler.Wait()
	assert.Equal(t, n, runs)
}

func TestAShutdownWithAnOldContextRacesWithCancel(t *testing.T) {
	s, contexts := facade.New(), make(chan context.Context, 1)
	h := must(s.AddEverySecondAfter(0, 3600, func(ctx context.Context) error { contexts <- ctx; return nil }))
	old := context.WithoutCancel(<-contexts)
	require.Eventually(t, func() bool { return s.Stats().Completed == 1 }, time.Minute, time.Millisecond)
	go h.Cancel()
	require.NoError(t, s.Shutdown(old))
	assert.True(t, isDone(s.Done()))
}

func TestAShutdownDoesNotWaitForAPausedOneShot(t *testing.T) {
	for _, steps := range [][]func(*facade.Schedule){
		{(*facade.Schedule).Pause, (*facade.Schedule).Stop},
		{(*facade.Schedule).Stop, (*facade.Schedule).Pause},
	} {
		e := executor.New(executor.WithClock(fakeclock.New(start)), executor.WithDelayedAfterShutdown())
		s := facade.New(facade.WithExecutor(e))
		must(s.AddDelay(time.Hour, nothing))
		must(s.AddDelayTask(start.Add(time.Hour), nothing))
		steps[0](s)
		steps[1](s)
		assert.True(t, isDone(s.Done()))
		e.Stop()
	}
}

func TestARunningDateIsListedLastAndNeverComesAgain(t *testing.T) {
	f := setupUnheard(t, fakeclock.New(start))
	h := must(f.AddDelayTask(start.Add(time.Hour), f.taking(sec)))
	later := must(f.AddDelay(5*time.Hour, nothing))
	f.clock.Advance(time.Hour)
	assert.Equal(t, facade.Handles{later, h}, f.All())
	f.clock.Jump(-time.Minute)
	require.NoError(t, h.RescheduleCron("0 * * * *"))
	f.clock.Advance(90 * time.Minute)
	assert.Equal(t, []float64{3600, 7200}, f.planned)
}

func TestPuttingOffADelayAllocatesNothing(t *testing.T) {
	s := facade.New()
	defer s.Stop()
	for _, h := range []*facade.Handle{
		must(s.AddDelay(time.Hour, nothing)),
		must(s.AddDelay(time.Hour, nothing, facade.Name("a"), facade.Timeout(sec))),
		must(s.AddDelayTask(time.Now().Add(time.Hour), nothing)),
	} {
		assert.Zero(t, testing.AllocsPerRun(100, func() { must(0, h.RescheduleDelay(time.Hour)) }))
	}
}

func TestADelayThatWasPutOffKeepsItsTimeThroughAnyControl(t *testing.T) {
	f := setup(t)
	h := must(f.AddDelay(10*sec, f.taking(), facade.Name("a")))
	require.NoError(t, h.RescheduleDelay(20*sec))
	require.Error(t, h.RescheduleCron("0 0 30 2 *"))
	require.NoError(t, h.RescheduleDelay(30*sec))
	h.Pause()
	h.Resume()
	require.NoError(t, h.RunNow())
	f.clock.Advance(time.Minute)
	assert.Equal(t, []float64{0, 30}, f.planned)
}

func TestNothingMultipliesATasksSize(t *testing.T) {
	const n = 10_000
	heap := func() int {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int(m.HeapAlloc)
	}
	clock := fakeclock.New(start)
	s := facade.New(facade.WithClock(clock), facade.WithListener(func(facade.Event) {}))
	defer s.Stop()
	before := heap()
	for i := range time.Duration(n) {
		must(s.AddEvery(time.Hour+i, nothing, facade.Timeout(time.Minute)))
	}
	assert.Less(t, (heap()-before)/n, 130)
	for _, h := range s.All() {
		h.Pause()
		require.NoError(t, h.RescheduleEvery(time.Minute))
		h.Resume()
	}
	assert.Less(t, (heap()-before)/n, 130)
	clock.Advance(time.Minute)
	assert.Less(t, (heap()-before)/n, 240, "with its history")
}

func TestTasksWithOneCalendarAndTheSameOptionsShareThem(t *testing.T) {
	s := facade.New()
	defer s.Stop()
	for name, add := range map[string]func(){
		"cron":  func() { must(s.AddCron("0 9 * * MON", nothing)) },
		"daily": func() { must(s.AddFixedHour(9, nothing)) },
		"hour":  func() { must(s.AddEveryHour(nothing)) },
	} {
		assert.Equal(t, 1.0, testing.AllocsPerRun(1000, add), name)
	}
}

func TestATaskWithNoTimeHidesNoDateFromAClockStep(t *testing.T) {
	clock := fakeclock.New(start)
	e := executor.New(executor.WithClock(clock))
	defer e.Stop()
	off := must(facade.New(facade.WithExecutor(e)).AddCron("-", nothing))
	off.Done()
	off.Cancel()
	var ranAt time.Time
	must(e.ScheduleAt(start.Add(time.Hour), func(context.Context) error { ranAt = clock.Now(); return nil }))
	clock.Advance(2 * sec)
	facade.New(facade.WithExecutor(e)).Stop() // which has the engine look at the wall clock
	clock.Jump(-30 * time.Minute)
	clock.Advance(3 * time.Hour)
	assert.Equal(t, start.Add(time.Hour), ranAt)
}

func TestTasksWithOneCalendarKeepTheirOwnOptions(t *testing.T) {
	f := setup(t)
	east := time.FixedZone("east", 3600)
	add := func(opts ...facade.TaskOption) facade.Info {
		return must(f.AddCron("0 9 * * *", nothing, opts...)).Info()
	}
	plain, zoned, tagged, again := add(), add(facade.In(east)), add(facade.Tags("a")), add()
	assert.Equal(t, plain.Next.Add(-time.Hour).In(east), zoned.Next)
	assert.Equal(t, []string{"a"}, tagged.Tags)
	assert.Empty(t, again.Tags)
	assert.Equal(t, plain.Next, again.Next)
}

func TestADelayIsNeverEarlyWhoeverControlsItAsItComesDue(t *testing.T) {
	s := facade.New()
	var controllers sync.WaitGroup
	for i := range time.Duration(1000) {
		var lastRun atomic.Pointer[time.Time]
		h := must(s.AddDelay(i%5*100*time.Microsecond, facade.Func(func() { lastRun.Store(new(time.Now())) })))
		controllers.Go(func() {
			h.Pause()
			h.Resume()
		})
		controllers.Go(func() {
			notBefore := time.Now().Add(3 * time.Millisecond)
			err := h.RescheduleDelay(3 * time.Millisecond)
			assert.NoError(t, h.Wait(t.Context()))
			if err == nil {
				assert.False(t, lastRun.Load().Before(notBefore))
			} else {
				assert.ErrorIs(t, err, facade.ErrEnded)
				assert.Equal(t, 1, h.Info().Runs)
			}
		})
	}
	controllers.Wait()
	assert.NoError(t, s.Shutdown(t.Context()))
}
