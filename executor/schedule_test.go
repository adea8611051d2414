package executor_test

import (
	"context"
	"math"
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/timeutil"
)

func TestADelayIsExact(t *testing.T) {
	f := onFakeClock(t)
	f.clock.Advance(900 * time.Millisecond)
	future := must(f.Schedule(time.Second, f.taking()))
	assert.Equal(t, start.Add(1900*time.Millisecond), future.Next())
	f.clock.Advance(time.Second - 1)
	assert.Empty(t, f.began.all())
	f.clock.Advance(1)
	assert.Equal(t, []time.Duration{1900 * time.Millisecond}, f.began.all())
	assert.True(t, isDone(future.Done()))
	assert.Zero(t, future.Next())
	f.clock.Advance(time.Hour)
	assert.Len(t, f.began.all(), 1)
}

func TestTiesGoBySubmissionAndAPeriodicTaskKeepsItsPlace(t *testing.T) {
	f := onFakeClock(t)
	var order list[string]
	must(f.ScheduleAtFixedRate(time.Second, time.Second, order.adding("rate")))
	must(f.Schedule(2*time.Second, order.adding("delay")))
	must(f.ScheduleAt(start.Add(2*time.Second), order.adding("at")))
	must(f.Submit(order.adding("now")))
	must(f.Schedule(-time.Hour, order.adding("negative")))
	f.clock.Advance(2 * time.Second)
	assert.Equal(t, []string{"now", "negative", "rate", "rate", "delay", "at"}, order.all())
}

func TestANegativeInitialDelayMakesNoBacklog(t *testing.T) {
	f := onFakeClock(t)
	must(f.ScheduleAtFixedRate(-time.Hour, time.Second, f.taking()))
	f.clock.Advance(time.Second)
	assert.Equal(t, seconds(0, 1), f.began.all())
}

func TestMaximalDelaysDoNotWrap(t *testing.T) {
	f := onFakeClock(t, executor.WithWorkers(1))
	f.clock.Advance(time.Second)
	far := must(f.Schedule(math.MaxInt64, f.taking()))
	must(f.ScheduleAt(time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC), f.taking()))
	must(f.ScheduleAtFixedRate(math.MaxInt64, 1, f.taking()))
	must(f.ScheduleAtFixedRate(0, math.MaxInt64, f.taking()))
	must(f.ScheduleWithFixedDelay(time.Second, math.MaxInt64, f.taking()))
	must(f.Schedule(2*time.Second, f.taking()))
	f.clock.Advance(100 * 365 * 24 * time.Hour)
	assert.Equal(t, seconds(1, 2, 3), f.began.all())
	assert.Greater(t, far.Next().Year(), 2300)
}

func TestPastTimesRunAtOnce(t *testing.T) {
	f := onFakeClock(t)
	var planned list[time.Time]
	for _, at := range []time.Time{start.Add(-time.Hour), {}} {
		must(f.ScheduleAt(at, func(ctx context.Context) error { planned.add(executor.Planned(ctx)); return nil }))
	}
	f.clock.Advance(0)
	assert.Equal(t, []time.Time{{}, start.Add(-time.Hour)}, planned.all())
}

func TestBadArgumentsAreRefusedEvenAfterShutdown(t *testing.T) {
	f := onFakeClock(t)
	errOf := func(future *executor.Future, err error) error {
		assert.Nil(t, future)
		return err
	}
	for range 2 {
		_, callErr := executor.Call[int](f.ScheduledExecutor, 0, nil)
		for _, c := range []struct {
			err  error
			want string
		}{
			{callErr, "task nil"},
			{errOf(f.Submit(nil)), "task nil"},
			{errOf(f.ScheduleAt(start, nil)), "task nil"},
			{errOf(f.ScheduleAtFixedRate(0, 1, nil)), "task nil"},
			{errOf(f.ScheduleRule(timeutil.Hourly(), nil)), "task nil"},
			{errOf(f.ScheduleAtFixedRate(0, 0, nothing)), "period 0s"},
			{errOf(f.ScheduleWithFixedDelay(0, -time.Second, nothing)), "delay -1s"},
			{errOf(f.ScheduleRule(nil, nothing)), "rule nil"},
			{errOf(f.ScheduleRule(ruleFunc(func(time.Time) time.Time { return time.Time{} }), nothing)), "never fires"},
			{errOf(f.ScheduleRule(ruleFunc(func(t time.Time) time.Time { return t }), nothing)), "as the time after"},
			{errOf(f.ScheduleRule(ruleFunc(nil), nothing)), "panic"},
		} {
			assert.ErrorIs(t, c.err, executor.ErrInvalid)
			assert.ErrorContains(t, c.err, c.want)
		}
		assert.Zero(t, f.Stats().Pending)
		f.Stop()
	}
}

func TestFixedRateCatchesUpWithoutOverlap(t *testing.T) {
	f := onFakeClock(t)
	var planned list[time.Duration]
	body := f.taking(35 * time.Second)
	must(f.ScheduleAtFixedRate(0, 10*time.Second, func(ctx context.Context) error {
		planned.add(executor.Planned(ctx).Sub(start))
		return body(ctx)
	}))
	f.clock.Advance(50 * time.Second)
	assert.Equal(t, seconds(0, 35, 35, 35, 40, 50), f.began.all())
	assert.Equal(t, seconds(0, 10, 20, 30, 40, 50), planned.all())
}

func TestFixedDelayCountsFromTheEnd(t *testing.T) {
	f := onFakeClock(t)
	future := must(f.ScheduleWithFixedDelay(0, 10*time.Second, f.taking(35*time.Second, time.Second)))
	f.clock.Advance(time.Second)
	assert.Zero(t, future.Next())
	f.clock.Advance(time.Minute)
	assert.Equal(t, seconds(0, 45, 56), f.began.all())
}

func TestARuleMakesOneLateRunAndEnds(t *testing.T) {
	f := onFakeClock(t)
	every := must(timeutil.Every(10*time.Second, start))
	future := must(f.ScheduleRule(ruleFunc(func(after time.Time) time.Time {
		if after.Sub(start) >= time.Minute {
			return time.Time{}
		}
		return every.Next(after)
	}), f.taking(35*time.Second)))
	f.clock.Advance(time.Hour)
	assert.Equal(t, seconds(10, 45, 50, 60), f.began.all())
	assert.Contains(t, f.log.String(), "missed=2")
	assert.NoError(t, future.Wait(t.Context()))
}

func TestARuleThatBreaksEndsItsSeriesWithAReport(t *testing.T) {
	for name, breakDown := range map[string]func(){"panic": func() { panic(errBoom) }, "Goexit": runtime.Goexit} {
		t.Run(name, func(t *testing.T) {
			f := onFakeClock(t)
			future := must(f.ScheduleRule(ruleFunc(func(after time.Time) time.Time {
				if after.After(start) {
					breakDown()
				}
				return after.Add(time.Second)
			}), nothing))
			f.clock.Advance(time.Hour)
			assert.ErrorIs(t, future.Wait(t.Context()), executor.ErrInvalid)
			assert.NotEmpty(t, f.failures.all())
		})
	}
}

func TestCancel(t *testing.T) {
	f := onFakeClock(t)
	pending := must(f.Schedule(time.Hour, f.taking()))
	oneShot := must(f.Submit(f.taking(time.Minute)))
	periodic := must(f.ScheduleAtFixedRate(0, time.Second, f.taking(time.Minute)))
	f.clock.Advance(0)

	assert.True(t, pending.Cancel())
	assert.False(t, pending.Cancel())
	assert.ErrorIs(t, pending.Wait(t.Context()), executor.ErrCanceled)
	assert.False(t, oneShot.Cancel(), "it has started")
	assert.True(t, periodic.Cancel())
	assert.False(t, periodic.Cancel())
	assert.False(t, isDone(periodic.Done()), "its body is still running")
	assert.Zero(t, f.Stats().Pending)

	f.clock.Advance(2 * time.Hour)
	assert.NoError(t, oneShot.Wait(t.Context()))
	assert.ErrorIs(t, periodic.Wait(t.Context()), executor.ErrCanceled)
	assert.Len(t, f.began.all(), 2)
	assert.Empty(t, f.failures.all(), "no context was canceled")
}

func TestInterruptReachesOnlyItsOwnRun(t *testing.T) {
	f := onFakeClock(t, executor.WithWorkers(1))
	first := must(f.Submit(f.taking(time.Hour)))
	second := must(f.Submit(f.taking(time.Hour)))
	f.clock.Advance(time.Second)
	first.Interrupt()
	f.clock.Advance(time.Second)
	first.Interrupt()
	f.clock.Advance(time.Hour)
	assert.ErrorIs(t, first.Wait(t.Context()), context.Canceled)
	assert.NoError(t, second.Wait(t.Context()))
	assert.Equal(t, seconds(0, 1), f.began.all())
}

func TestAWaitThatGivesUpLeavesTheTaskAlone(t *testing.T) {
	f := onFakeClock(t)
	result := must(executor.Call(f.ScheduledExecutor, time.Hour, func(context.Context) (int, error) { return 42, nil }))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := result.Get(ctx)
	assert.ErrorIs(t, err, context.Canceled)
	f.clock.Advance(time.Hour)
	assert.Equal(t, 42, must(result.Get(ctx)))
}

func TestAContextStaysTrueAfterItsRun(t *testing.T) {
	f := onFakeClock(t)
	var contexts list[context.Context]
	must(f.ScheduleAtFixedRate(0, time.Second, func(ctx context.Context) error {
		assert.NoError(t, ctx.Err())
		child, cancel := context.WithCancel(ctx)
		t.Cleanup(cancel)
		contexts.add(child)
		return nil
	}))
	f.clock.Advance(2 * time.Second)
	f.clock.Jump(time.Hour)
	require.Len(t, contexts.all(), 3)
	for i, ctx := range contexts.all() {
		assert.Equal(t, start.Add(time.Duration(i)*time.Second), executor.Planned(ctx))
		assert.ErrorIs(t, ctx.Err(), context.Canceled)
	}
	assert.Zero(t, executor.Planned(t.Context()))
}

func TestAFutureThatIsKeptReleasesItsClosure(t *testing.T) {
	f := onFakeClock(t)
	var futures []*executor.Future
	var captured []weak.Pointer[[1024]byte]
	for i := range 100 {
		data := new([1024]byte)
		future := must(f.Schedule(time.Duration(i)*time.Millisecond, func(context.Context) error { data[0]++; return nil }))
		if i%2 == 0 {
			future.Cancel()
		}
		futures, captured = append(futures, future), append(captured, weak.Make(data))
	}
	f.clock.Advance(time.Second)
	runtime.GC()
	for _, pointer := range captured {
		assert.Nil(t, pointer.Value())
	}
	assert.Equal(t, executor.Stats{Completed: 50}, f.Stats())
	runtime.KeepAlive(futures)
}

func TestAOneShotIsOneAllocation(t *testing.T) {
	f := onSystemClock(t)
	must(f.Schedule(time.Minute, nothing))
	assert.LessOrEqual(t, testing.AllocsPerRun(1000, func() { must(f.Schedule(time.Hour, nothing)).Cancel() }), 1.0)
}
