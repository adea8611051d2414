package executor_test

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/timeutil"
)

func TestAStepMovesDatesAndNotDelays(t *testing.T) {
	f := onFakeClock(t)
	var order list[string]
	delayed := must(f.Schedule(time.Hour, func(ctx context.Context) error {
		assert.Equal(t, f.clock.Now(), executor.Planned(ctx))
		return order.adding("delay")(ctx)
	}))
	must(f.ScheduleAt(start.Add(90*time.Minute), order.adding("13:30")))
	must(f.ScheduleAt(start.Add(time.Hour), order.adding("13:00")))
	f.clock.Jump(2 * time.Hour)
	assert.Equal(t, []string{"13:00", "13:30"}, order.all())
	assert.Equal(t, start.Add(3*time.Hour), delayed.Next())

	must(f.ScheduleAt(f.clock.Now().Add(time.Minute), order.adding("14:01")))
	f.clock.Jump(-2 * time.Hour)
	f.clock.Advance(2 * time.Hour)
	assert.Equal(t, []string{"13:00", "13:30", "delay"}, order.all())
	f.clock.Advance(time.Minute)
	assert.Len(t, order.all(), 4)
}

func TestAStepBackRepeatsNothingUnlessItIsACorrection(t *testing.T) {
	f := onFakeClock(t)
	future := must(f.ScheduleRule(timeutil.Hourly(), f.taking()))
	f.clock.Advance(time.Hour)
	f.clock.Jump(-3 * time.Hour)
	f.clock.Advance(4 * time.Hour)
	assert.Equal(t, []time.Duration{time.Hour, 2 * time.Hour}, f.began.all())
	assert.Empty(t, f.log.String())

	f.clock.Jump(-24*time.Hour - time.Minute)
	assert.Equal(t, start.Add(-22*time.Hour), future.Next())
	assert.Len(t, f.began.all(), 2)
	assert.Contains(t, f.log.String(), "set back")
}

func TestACorrectionDuringARun(t *testing.T) {
	f := onFakeClock(t)
	future := must(f.ScheduleRule(timeutil.Hourly(), f.taking(time.Minute)))
	f.clock.Advance(time.Hour)
	f.clock.Jump(-24 * time.Hour)
	f.clock.Advance(time.Minute)
	assert.Equal(t, start.Add(-22*time.Hour), future.Next())
}

func TestClockworksFakeLosesNoWakeUp(t *testing.T) {
	for _, clock := range []*clockwork.FakeClock{clockwork.NewFakeClock(), clockwork.NewFakeClockAt(start)} {
		f := onSystemClock(t, executor.WithClock(clock))
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		for range 2000 {
			first, second := must(f.Schedule(time.Second, nothing)), must(f.ScheduleAt(clock.Now().Add(time.Hour), nothing))
			clock.Advance(time.Second)
			require.NoError(t, first.Wait(ctx))
			require.False(t, isDone(second.Done()))
			clock.Advance(time.Hour - time.Second) // races with the worker that sets the timer for second
			require.NoError(t, second.Wait(ctx))
		}
		cancel()
	}
}

// hastyClock's timers fire in half the time.
type hastyClock struct{ clockwork.Clock }

func (c hastyClock) AfterFunc(d time.Duration, f func()) clockwork.Timer {
	return hastyTimer{c.Clock.AfterFunc(d-d/2, f)}
}

type hastyTimer struct{ clockwork.Timer }

func (t hastyTimer) Reset(d time.Duration) bool { return t.Timer.Reset(d - d/2) }

func TestATimerThatWakesEarlyStartsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := onSystemClock(t, executor.WithClock(hastyClock{clockwork.NewRealClock()}))
		began := time.Now()
		assert.NoError(t, must(f.ScheduleAt(began.Add(time.Second), nothing)).Wait(t.Context()))
		assert.Equal(t, time.Second, time.Since(began))
	})
}

func TestMonthsUnderSynctest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := onSystemClock(t)
		var runs atomic.Int32
		must(f.ScheduleRule(timeutil.Hourly(), func(ctx context.Context) error {
			assert.True(t, time.Now().Equal(executor.Planned(ctx)))
			runs.Add(1)
			return nil
		}))
		time.Sleep(90 * 24 * time.Hour)
		synctest.Wait()
		assert.EqualValues(t, 90*24, runs.Load())
	})
}

func TestATaskThatIsNeverDueIsCountedLikeAnyOther(t *testing.T) {
	f := onFakeClock(t)
	awaited, plain := must(f.Schedule(math.MaxInt64, nothing)), must(f.Schedule(math.MaxInt64, nothing))
	assert.Equal(t, 2, f.Stats().Pending)
	awaited.Done()
	awaited.Cancel()
	assert.Equal(t, 1, f.Stats().Pending)
	plain.Cancel()
	assert.Zero(t, f.Stats().Pending)
}

func TestDatesThatAreAddedWhileTheClockJumpsKeepTheirTimes(t *testing.T) {
	f := onFakeClock(t)
	const n = 3000
	var late list[time.Duration]
	var adder sync.WaitGroup
	added := make(chan struct{})
	adder.Go(func() {
		defer close(added)
		for i := range time.Duration(n) {
			at := start.Add(24*time.Hour + i*time.Second)
			must(f.ScheduleAt(at, func(context.Context) error { late.add(f.clock.Now().Sub(at)); return nil }))
			must(f.ScheduleAt(at, nothing)).Cancel()
		}
	})
	for !isDone(added) {
		f.clock.Jump(-time.Hour)
		f.clock.Jump(time.Hour)
	}
	adder.Wait()
	f.clock.Advance(48 * time.Hour)
	assert.Equal(t, make([]time.Duration, n), late.all())
}
