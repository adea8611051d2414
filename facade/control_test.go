package facade_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/timeutil"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

func TestResumeMakesNoBurst(t *testing.T) {
	f := setup(t)
	h := must(f.AddEveryMinute(1, f.taking(), facade.RunAllMissed()))
	h.Pause()
	f.clock.Advance(10*time.Minute + sec)
	assert.Zero(t, h.Next())
	assert.True(t, h.Info().Paused)
	require.NoError(t, h.RunNow())
	f.clock.Advance(sec)
	h.Resume()
	f.clock.Advance(time.Minute)
	assert.Equal(t, []float64{601, 660}, f.began)
	assert.Equal(t, 10, f.count(facade.Skipped))
}

func TestPausingTheSchedule(t *testing.T) {
	f := setup(t)
	must(f.AddDelay(sec, f.taking()))
	must(f.AddEvery(10*sec, f.taking()))
	own := must(f.AddEvery(sec, f.taking()))
	own.Pause()
	f.Pause()
	must(f.AddEvery(7*sec, f.taking(), facade.Immediately()))
	f.clock.Advance(25 * sec)
	assert.Empty(t, f.began)
	f.Resume()
	f.clock.Advance(5 * sec)
	assert.Equal(t, []float64{25, 25, 28, 30}, f.began)
	assert.True(t, own.Info().Paused)

	f.Stop()
	assert.ErrorIs(t, own.Wait(t.Context()), executor.ErrShutdown)
}

func TestReschedule(t *testing.T) {
	f := setup(t)
	h := must(f.AddDelay(10*sec, f.taking()))
	for _, want := range []time.Duration{15, 20} {
		f.clock.Advance(5 * sec)
		require.NoError(t, h.RescheduleDelay(10*sec))
		assert.Equal(t, start.Add(want*sec), h.Next())
	}
	require.NoError(t, h.RescheduleEvery(time.Minute))
	f.clock.Advance(30 * sec)
	require.NoError(t, h.RescheduleEvery(time.Minute))
	assert.ErrorIs(t, h.RescheduleCron("0 0 30 2 *"), executor.ErrInvalid)
	assert.ErrorIs(t, h.RescheduleEvery(0), executor.ErrInvalid)
	f.clock.Advance(time.Minute)
	require.NoError(t, h.Reschedule(timeutil.Hourly()))
	f.clock.Advance(time.Hour)
	assert.Equal(t, []float64{70, 3600}, f.began)

	h.Cancel()
	assert.ErrorIs(t, h.RescheduleEvery(sec), facade.ErrEnded)
	assert.ErrorIs(t, h.RunNow(), executor.ErrCanceled)
	f.Stop()
	assert.ErrorIs(t, h.RunNow(), executor.ErrShutdown)
}

func TestAOneShotCanRescheduleItself(t *testing.T) {
	f := setup(t)
	var h *facade.Handle
	h = must(f.AddDelay(sec, func(ctx context.Context) error {
		if len(f.began) < 2 {
			assert.NoError(t, h.RescheduleDelay(2*sec))
		}
		return f.taking()(ctx)
	}))
	f.clock.Advance(time.Minute)
	assert.Equal(t, []float64{1, 3, 5}, f.began)
	assert.True(t, isDone(h.Done()))
}

func TestAddingAgainUnchangedKeepsTheNextTime(t *testing.T) {
	for _, add := range []adder{
		func(f *fixture) (*facade.Handle, error) { return f.AddEvery(time.Hour, f.taking(), facade.Name("a")) },
		func(f *fixture) (*facade.Handle, error) {
			return f.AddFixedDelay(time.Hour, f.taking(), facade.Name("a"))
		},
		func(f *fixture) (*facade.Handle, error) {
			return f.AddEveryHour(f.taking(), facade.Name("a"), facade.Jitter(time.Minute))
		},
		func(f *fixture) (*facade.Handle, error) {
			return f.AddCron("30 1-23/12 * * *", f.taking(), facade.Name("a"), facade.Immediately())
		},
	} {
		f := setup(t)
		first := must(add(f))
		for range 2*360 + 10 {
			f.clock.Advance(10 * sec)
			require.Same(t, first, must(add(f)))
		}
		assert.Len(t, f.began, 2)
		assert.Len(t, f.Tasks(), 1)
	}
}

func TestANameNeverOverlapsItsOldRun(t *testing.T) {
	for _, cancelFirst := range []bool{false, true} {
		f := setup(t)
		old := must(f.AddEvery(sec, f.taking(time.Minute), facade.Name("a")))
		f.clock.Advance(sec)
		if cancelFirst {
			old.Cancel()
			must(f.AddDelay(0, f.taking(), facade.Name("a"))).Cancel()
			_, found := f.Lookup("a")
			assert.False(t, found)
		}
		h := must(f.AddEvery(25*sec, f.failing(errBoom), facade.Name("a")))
		found, _ := f.Lookup("a")
		assert.Same(t, h, found)
		assert.Len(t, f.Tasks(), 1)
		f.clock.Advance(80 * sec)
		assert.Equal(t, []float64{1, 61, 76}, f.began)
		assert.Len(t, f.failures, 2)
	}
}

func TestAddingOneNameFromManyGoroutines(t *testing.T) {
	s := facade.New()
	var inside atomic.Int32
	var adders sync.WaitGroup
	for g := range 4 {
		adders.Go(func() {
			for i := range 2000 {
				h := must(s.AddDelay(time.Duration(i%3)*time.Microsecond, facade.Func(func() {
					assert.EqualValues(t, 1, inside.Add(1))
					runtime.Gosched()
					inside.Add(-1)
				}), facade.Name("a")))
				switch (g + i) % 8 {
				case 0:
					h.Interrupt()
				case 1:
					h.Pause()
					h.Resume()
				case 2:
					_ = h.RunNow() // it may have ended
				case 3:
					s.Tasks()
				}
			}
		})
	}
	adders.Wait()
	assert.NoError(t, s.Shutdown(t.Context()))
	_, found := s.Lookup("a")
	assert.False(t, found)
}

func TestTags(t *testing.T) {
	f := setup(t)
	a := must(f.AddEvery(10*sec, f.taking(), facade.Tags("eu", "billing")))
	must(f.AddEvery(20*sec, f.taking(), facade.Tags("eu")))
	must(f.AddDelay(time.Hour, f.taking()))
	assert.Equal(t, facade.Handles{a}, f.Tagged("billing", "us"))
	f.Tagged("eu").Pause()
	require.NoError(t, f.Tagged("eu").RunNow())
	f.clock.Advance(time.Minute)
	require.NoError(t, f.Tagged("eu").Reschedule(timeutil.Hourly()))
	f.Tagged("eu").Resume()
	assert.Equal(t, start.Add(time.Hour), a.Next())
	assert.Equal(t, []float64{0, 0}, f.began)
	assert.Equal(t, 3, f.All().Cancel())
}

func TestTasksAndInfo(t *testing.T) {
	f := setup(t)
	plain := must(f.AddDelay(time.Hour, nothing))
	h := must(f.AddEvery(10*sec, f.taking(25*sec, time.Hour), facade.Name("a"), facade.Tags("x"), facade.Timeout(30*sec), facade.Limit(9)))
	f.clock.Advance(65 * sec)
	h.Pause()
	tasks := f.Tasks()
	require.Len(t, tasks, 2)
	assert.Equal(t, facade.Info{
		Handle: plain, Name: "github.com/punctual/punctual/facade_test.nothing", Schedule: "once", Next: start.Add(time.Hour),
	}, tasks[0])
	assert.Equal(t, facade.Info{
		Handle: h, Name: "a", Tags: []string{"x"}, Schedule: "every 10s", Paused: true,
		LastRun: start.Add(65 * sec), Runs: 3, Failures: 1, Misses: 3,
	}, tasks[1])
}

func TestEndedTasksLeaveNothingBehind(t *testing.T) {
	f := setup(t)
	var handles facade.Handles
	var captured []weak.Pointer[[1024]byte]
	for i := range 100 {
		data := new([1024]byte)
		var opts []facade.TaskOption
		if i%3 == 0 {
			opts = append(opts, facade.Name(fmt.Sprint(i)))
		}
		h := must(f.AddDelay(sec, facade.Func(func() { data[0]++ }), opts...))
		if i%2 == 0 {
			h.Cancel()
		}
		handles, captured = append(handles, h), append(captured, weak.Make(data))
	}
	f.clock.Advance(sec)
	runtime.GC()
	for i, pointer := range captured {
		assert.Nil(t, pointer.Value())
		assert.Equal(t, i%2, handles[i].Info().Runs)
	}
	assert.Empty(t, f.Tasks())
}

func TestShutdown(t *testing.T) {
	f := setup(t)
	running := must(f.AddEverySecond(1, f.taking(20*sec)))
	oneShot := must(f.AddDelay(sec, f.taking(20*sec)))
	nightly := must(f.AddCron("0 2 * * *", f.taking()))
	f.clock.Advance(5 * sec)
	f.Stop()
	_, err := f.AddEveryHour(nothing, facade.Name("late"))
	assert.ErrorIs(t, err, executor.ErrShutdown)
	_, found := f.Lookup("late")
	assert.False(t, found)
	f.clock.Advance(16 * sec)
	assert.True(t, isDone(f.Done()))
	assert.Len(t, f.began, 2)
	assert.Empty(t, f.failures)
	assert.NoError(t, oneShot.Wait(t.Context()))
	assert.ErrorIs(t, running.Wait(t.Context()), executor.ErrShutdown)
	assert.ErrorIs(t, nightly.Wait(t.Context()), executor.ErrShutdown)
}

func TestStoppingFromInside(t *testing.T) {
	var f *fixture
	f = setup(t, facade.WithListener(func(facade.Event) { f.Stop() }))
	h := must(f.AddEverySecond(1, func(ctx context.Context) error { return f.Shutdown(ctx) }, facade.Timeout(time.Minute)))
	f.clock.Advance(time.Minute)
	assert.True(t, isDone(f.Done()))
	assert.Equal(t, []int{1, 0}, []int{h.Info().Runs, h.Info().Failures})
}

func TestSchedulesShareAnExecutor(t *testing.T) {
	clock := fakeclock.New(start)
	e := executor.New(executor.WithClock(clock), executor.WithCapacity(3))
	a, b := setupOn(t, clock, facade.WithExecutor(e)), setupOn(t, clock, facade.WithExecutor(e))
	must(a.AddEverySecond(1, a.taking()))
	must(b.AddEverySecond(1, b.taking()))
	own := must(e.Schedule(3*sec, nothing))
	_, err := a.AddEverySecond(1, nothing, facade.Name("one too many"))
	assert.ErrorIs(t, err, executor.ErrRejected)
	assert.Len(t, a.Tasks(), 1)

	clock.Advance(sec)
	require.NoError(t, a.Shutdown(t.Context()))
	clock.Advance(2 * sec)
	assert.Len(t, a.began, 1)
	assert.Len(t, b.began, 3)
	assert.NoError(t, own.Wait(t.Context()))

	require.NoError(t, e.Shutdown(t.Context()))
	assert.True(t, isDone(b.Done()))
	assert.True(t, isDone(facade.New(facade.WithExecutor(e)).Done()))
}

func TestWhenCancelSaysTrueTheOneShotNeverRuns(t *testing.T) {
	s := facade.New()
	for range 20_000 {
		var ran atomic.Bool
		h := must(s.AddDelay(0, facade.Func(func() { ran.Store(true) }), facade.Timeout(time.Hour)))
		h.Resume()
		prevented := h.Cancel()
		<-h.Done()
		require.NotEqual(t, prevented, ran.Load())
	}
	assert.NoError(t, s.Shutdown(t.Context()))
}

func TestManySchedulesOnOneExecutorRunAndStopOneByOne(t *testing.T) {
	f := setup(t)
	e := executor.New(executor.WithClock(f.clock))
	defer e.Stop()
	var schedules []*facade.Schedule
	var want []float64
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(90) {
		s := facade.New(facade.WithExecutor(e))
		must(s.AddDelay(time.Duration(i)*sec, f.taking(sec)))
		if schedules = append(schedules, s); i%3 == 1 {
			require.NoError(t, s.Shutdown(t.Context()))
		} else {
			want = append(want, float64(i))
		}
	}
	f.clock.Advance(2 * time.Minute)
	assert.ElementsMatch(t, want, f.began)
	assert.IsIncreasing(t, f.began)
	require.NoError(t, e.Shutdown(t.Context()))
	for _, s := range schedules {
		assert.True(t, isDone(s.Done()))
	}
}

func TestACorrectionOfTheClockMakesNoLaterOneShotEarly(t *testing.T) {
	for _, add := range []adder{
		func(f *fixture) (*facade.Handle, error) { return f.AddDelay(time.Hour, f.taking(), facade.Name("a")) },
		func(f *fixture) (*facade.Handle, error) {
			return f.AddDelayTask(f.clock.Now().Add(time.Hour), f.taking(), facade.Name("a"))
		},
	} {
		f := setup(t)
		must(f.AddFixedHour(3, nothing, facade.Name("a"))).Pause()
		f.clock.Jump(-4 * time.Hour)
		must(add(f)).Resume()
		f.clock.Advance(2 * time.Hour)
		assert.Equal(t, []float64{-3 * 3600}, f.began)
	}
}

func TestCancelPreventsAOneShotThatAWorkerIsOnlyLookingAt(t *testing.T) {
	s := facade.New()
	s.Pause()
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			for i := range 2000 {
				h := must(s.AddDelay(0, nothing))
				for range i % 3 {
					runtime.Gosched()
				}
				if !assert.True(t, h.Cancel()) || !assert.ErrorIs(t, h.Wait(t.Context()), executor.ErrCanceled) {
					return
				}
			}
		})
	}
	callers.Wait()
	assert.NoError(t, s.Shutdown(t.Context()))
}

func TestSchedulesCanJoinAnExecutorAtOnce(t *testing.T) {
	e := executor.New()
	var users sync.WaitGroup
	for range 8 {
		users.Go(func() {
			assert.NoError(t, must(facade.New(facade.WithExecutor(e)).AddDelay(0, nothing)).Wait(t.Context()))
		})
	}
	users.Wait()
	assert.NoError(t, e.Shutdown(t.Context()))
}
