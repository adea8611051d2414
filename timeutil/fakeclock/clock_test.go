package fakeclock_test

import (
	"context"
	"fmt"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/internal/simtime"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var start = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

func on(t *testing.T, clock *fakeclock.Clock) func(time.Duration, func()) {
	e := executor.New(executor.WithClock(clock))
	t.Cleanup(e.Stop)
	return func(delay time.Duration, body func()) {
		_, err := e.Schedule(delay, func(context.Context) error { body(); return nil })
		require.NoError(t, err)
	}
}

func TestInsideAndOutsideABubble(t *testing.T) {
	for name, test := range map[string]func(*testing.T){
		"order":    testExecutorsThatShareAClockTakeTurnsBySubmission,
		"sleepers": testSleepingTasksAreSettledAndWakeInOrder,
		"cancel":   testACanceledSleeperWakesBeforeTimeMovesOn,
		"move":     testATaskMayMoveTheClock,
	} {
		t.Run(name, test)
		t.Run(name+" in a bubble", func(t *testing.T) { synctest.Test(t, test) })
	}
}

func testExecutorsThatShareAClockTakeTurnsBySubmission(t *testing.T) {
	clock := fakeclock.New(start)
	executors := []func(time.Duration, func()){on(t, clock), on(t, clock), on(t, clock)}
	var got, want []int
	for i := range 1000 {
		executors[i*i%7%3](time.Hour, func() { got = append(got, i) })
		want = append(want, i)
	}
	clock.Advance(time.Hour)
	assert.Equal(t, want, got)
}

func testSleepingTasksAreSettledAndWakeInOrder(t *testing.T) {
	clock := fakeclock.New(start)
	after := on(t, clock)
	var woke []time.Duration
	for _, d := range []time.Duration{3, 1, 2} {
		after(0, func() { clock.Sleep(d); woke = append(woke, clock.Since(start)) })
	}
	clock.Advance(2)
	assert.Equal(t, []time.Duration{1, 2}, woke)
	clock.Advance(1)
	assert.Len(t, woke, 3)
}

func testACanceledSleeperWakesBeforeTimeMovesOn(t *testing.T) {
	clock := fakeclock.New(start)
	e := executor.New(executor.WithClock(clock), executor.WithLogger(slog.New(slog.DiscardHandler)))
	defer e.Stop()
	const n = 60
	cancels, woke := make([]func(), n), make([]time.Duration, n)
	futures := make([]*executor.Future, n)
	for i := range n {
		var err error
		futures[i], err = e.Submit(func(ctx context.Context) error {
			own, cancel := context.WithCancel(ctx)
			defer cancel()
			defer func() { woke[i] = clock.Since(start) }()
			switch cancels[i] = func() { futures[i].Interrupt() }; i % 4 {
			case 0:
				return executor.Sleep(ctx, time.Hour)
			case 1:
				return executor.Sleep(own, time.Hour)
			case 2:
				cancels[i] = cancel
				return executor.Sleep(own, time.Hour)
			}
			cancels[i] = func() {}
			return futures[i-1].Wait(ctx)
		})
		require.NoError(t, err)
		clock.AfterFunc(time.Duration(i+1), func() { cancels[i]() })
	}
	clock.Advance(time.Minute)
	for i, at := range woke {
		if i%4 == 3 {
			i--
		}
		assert.Equal(t, time.Duration(i+1), at)
	}
}

func testATaskMayMoveTheClock(t *testing.T) {
	clock := fakeclock.New(start)
	after := on(t, clock)
	var seen []time.Duration
	note := func() { seen = append(seen, clock.Since(start)) }
	after(time.Second, func() { clock.Advance(time.Minute); note(); clock.Jump(time.Hour); note() })
	after(2*time.Second, note)
	clock.Advance(time.Second)
	assert.Equal(t, []time.Duration{2 * time.Second, 61 * time.Second, time.Hour + 61*time.Second}, seen)
}

func TestAStuckTaskMakesAdvancePanicWithItsNameAndTheWayOut(t *testing.T) {
	patience := simtime.StuckAfter
	simtime.StuckAfter = 200 * time.Millisecond
	clock, release := fakeclock.New(start), make(chan struct{})
	on(t, clock)(time.Second, func() { <-release })
	assert.Regexp(t, `fakeclock_test\.on\.func.* has not returned.*synctest\.Test`, func() (message any) {
		defer func() { message = recover() }()
		clock.Advance(time.Hour)
		return nil
	}())
	simtime.StuckAfter = patience
	close(release)
	clock.Advance(time.Second)
	assert.Equal(t, 2*time.Second, clock.Since(start))
}

func TestDueWorkStartsWithoutAnAdvanceAndBlocksNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock := fakeclock.New(start)
		after, handoff, done := on(t, clock), make(chan struct{}), make(chan struct{})
		after(0, func() { <-handoff; close(done) })
		after(0, func() { close(handoff) })
		<-done
		assert.Equal(t, start, clock.Now())
	})
}

func TestTimersTickersAndSleepers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock := fakeclock.New(start)
		timer, ticker, after := clock.NewTimer(time.Second), clock.NewTicker(time.Second), clock.After(2*time.Second)
		var called time.Time
		clock.AfterFunc(time.Second, func() { called = clock.Now() })
		assert.True(t, clock.AfterFunc(time.Second, t.Fail).Stop())
		slept := make(chan struct{})
		go func() { clock.Sleep(time.Minute); close(slept) }()
		synctest.Wait()
		assert.Equal(t, start, <-clock.After(0))

		clock.Jump(time.Hour)
		clock.Jump(-time.Hour)
		assert.Empty(t, timer.Chan(), "a jump fires no timer")
		clock.Advance(time.Minute)
		<-slept
		assert.Equal(t, start.Add(time.Second), called)
		assert.Equal(t, start.Add(time.Second), <-ticker.Chan())
		assert.Equal(t, start.Add(2*time.Second), <-after)

		timer.Reset(time.Hour)
		assert.Empty(t, timer.Chan(), "no stale tick")
		ticker.Reset(time.Hour)
		clock.Advance(time.Hour)
		assert.Equal(t, clock.Now(), <-timer.Chan())
		assert.Equal(t, clock.Now(), <-ticker.Chan())
		assert.False(t, timer.Stop())
		ticker.Stop()
		clock.Advance(time.Hour)
		assert.Empty(t, ticker.Chan())
		assert.Panics(t, func() { clock.Advance(-1) })
		assert.Panics(t, func() { clock.NewTicker(0) })
	})
}

func Example() {
	clock := fakeclock.New(time.Date(2027, 1, 1, 9, 0, 0, 0, time.UTC))
	e := executor.New(executor.WithClock(clock))
	defer e.Stop()
	e.ScheduleAtFixedRate(0, time.Hour, func(context.Context) error {
		fmt.Println(clock.Now().Format(time.Kitchen))
		return nil
	})
	clock.Advance(2 * time.Hour)
	// Output:
	// 9:00AM
	// 10:00AM
	// 11:00AM
}
