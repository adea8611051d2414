package facade_test

import (
	"context"
	"io/fs"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
)

func TestAnOverrunUnderEachPolicy(t *testing.T) {
	for name, c := range map[string]struct {
		opt             facade.TaskOption
		began, planned  []float64
		missed, skipped int
	}{
		"default":     {nil, []float64{10, 35, 40}, []float64{10, 30, 40}, 1, 0},
		"all missed":  {facade.RunAllMissed(), []float64{10, 35, 35, 40}, []float64{10, 20, 30, 40}, 0, 0},
		"too late":    {facade.SkipMissed(4 * sec), []float64{10, 40}, []float64{10, 40}, 2, 0},
		"late enough": {facade.SkipMissed(5 * sec), []float64{10, 35, 40}, []float64{10, 30, 40}, 1, 0},
		"skip":        {facade.SkipOverlap(), []float64{10, 40}, []float64{10, 40}, 0, 2},
		"allow":       {facade.AllowOverlap(), []float64{10, 20, 30, 40}, []float64{10, 20, 30, 40}, 0, 0},
		"replace":     {facade.ReplaceOverlap(), []float64{10, 20, 30, 40}, []float64{10, 20, 30, 40}, 0, 0},
	} {
		for _, workers := range []int{0, 1} {
			if workers == 1 && name == "allow" {
				continue // overlapping takes a second worker
			}
			t.Run(name, func(t *testing.T) {
				f := setup(t, facade.WithWorkers(workers))
				h := must(f.AddEvery(10*sec, f.taking(25*sec), c.opt))
				f.clock.Advance(45 * sec)
				assert.Equal(t, c.began, f.began)
				assert.Equal(t, c.planned, f.planned)
				assert.Equal(t, []int{c.missed, c.skipped}, []int{f.count(facade.Missed), f.count(facade.Skipped)})
				assert.Equal(t, []int{c.missed, c.skipped}, []int{h.Info().Misses, h.Info().Skips})
				assert.Empty(t, f.failures)
			})
		}
	}
}

func TestReplaceWaitsForTheCanceledRunToReturn(t *testing.T) {
	f := setup(t)
	must(f.AddEvery(10*sec, func(ctx context.Context) error {
		if f.taking(time.Hour)(ctx) != nil {
			f.clock.Sleep(3 * sec)
		}
		return nil
	}, facade.ReplaceOverlap(), facade.Limit(3)))
	f.clock.Advance(2 * time.Hour)
	assert.Equal(t, []float64{10, 23, 33}, f.began)
}

func TestTwoManualRunsUnderEachPolicy(t *testing.T) {
	for _, c := range []struct {
		opt  facade.TaskOption
		want []float64
	}{
		{nil, []float64{0, 5}},
		{facade.SkipOverlap(), []float64{0}},
		{facade.AllowOverlap(), []float64{0, 0.1}},
		{facade.ReplaceOverlap(), []float64{0, 0.1}},
	} {
		f := setup(t)
		h := must(f.AddEvery(time.Hour, f.taking(5*sec, 5*sec), c.opt))
		for range 2 {
			require.NoError(t, h.RunNow())
			f.clock.Advance(100 * time.Millisecond)
		}
		f.clock.Advance(time.Minute)
		assert.Equal(t, c.want, f.began)
		assert.Equal(t, start.Add(time.Hour), h.Next())
	}
}

func TestOverlappingRunsAreAllAwaitedAndInterrupted(t *testing.T) {
	f := setup(t)
	h := must(f.AddEvery(sec, f.taking(time.Hour, time.Hour, time.Hour), facade.AllowOverlap()))
	f.clock.Advance(3 * sec)
	assert.Equal(t, 3, h.Info().Running)
	assert.True(t, h.Cancel())
	assert.False(t, isDone(h.Done()))
	assert.Zero(t, facade.Handles{h}.Interrupt())
	assert.ErrorIs(t, h.Wait(t.Context()), executor.ErrCanceled)
	assert.Len(t, f.failures, 3)
}

func TestASuspendGivesOneLateRunAndACount(t *testing.T) {
	f := setup(t)
	must(f.AddCron("* * * * * *", f.taking()))
	f.clock.Jump(48 * time.Hour)
	assert.Equal(t, []float64{48 * 3600}, f.planned)
	assert.Equal(t, 48*3600-1, f.count(facade.Missed))
	assert.Contains(t, f.log.String(), "missed=172799")
}

func TestClockSteps(t *testing.T) {
	f := setup(t)
	hourly, interval := must(f.AddEveryHour(f.taking())), must(f.AddEvery(100*time.Hour, nothing))
	f.clock.Advance(time.Hour + sec)
	f.clock.Jump(-2 * time.Hour)
	f.clock.Advance(3 * time.Hour)
	assert.Equal(t, []float64{3601, 7201}, f.planned, "no time comes twice")

	f.clock.Jump(-10 * time.Hour)
	assert.Equal(t, start.Add(-7*time.Hour+sec), hourly.Next())
	assert.Equal(t, start.Add(88*time.Hour), interval.Next())
	assert.Len(t, f.planned, 2)
}

func TestTimeoutAndRetry(t *testing.T) {
	f := setup(t, facade.WithWorkers(1))
	body := f.taking(time.Hour, time.Hour, sec)
	h := must(f.AddDelay(0, func(ctx context.Context) error {
		_, hasDeadline := ctx.Deadline()
		assert.False(t, hasDeadline, "the network would read it as real time")
		assert.NoError(t, ctx.Err(), "each attempt has a fresh context")
		return body(ctx)
	}, facade.Retry(3, 10*sec), facade.Timeout(5*sec)))
	other := must(f.AddDelay(6*sec, nothing))
	f.clock.Advance(6 * sec)
	assert.True(t, isDone(other.Done()), "waiting holds no worker")
	f.clock.Advance(time.Hour)

	require.Len(t, f.began, 3)
	assert.InDelta(t, 5+11, f.began[1], 1)
	assert.InDelta(t, 5+22, f.began[2]-f.began[1], 2)
	assert.Equal(t, []float64{0, 0, 0}, f.planned)
	require.Len(t, f.failures, 2)
	assert.Equal(t, 2, f.failures[1].Attempt)
	assert.ErrorIs(t, f.failures[1].Err, context.DeadlineExceeded)
	assert.NoError(t, h.Wait(t.Context()))
}

func TestWhatEndsRetries(t *testing.T) {
	f := setup(t)
	retry := facade.Retry(3, sec)
	exhausted := must(f.AddDelay(0, f.failing(errBoom), retry))
	permanent := must(f.AddDelay(0, f.failing(errorhandling.Permanent(errBoom)), retry))
	canceled := must(f.AddDelay(0, f.failing(errBoom), retry))
	interrupted := must(f.AddDelay(0, f.taking(time.Hour), retry))
	f.clock.Advance(0)
	assert.True(t, canceled.Cancel())
	assert.False(t, interrupted.Interrupt())
	f.clock.Advance(time.Minute)
	for h, want := range map[*facade.Handle]struct {
		runs int
		err  error
	}{exhausted: {3, errBoom}, permanent: {1, errBoom}, canceled: {1, executor.ErrCanceled}, interrupted: {1, context.Canceled}} {
		assert.ErrorIs(t, h.Wait(t.Context()), want.err)
		assert.Equal(t, want.runs, h.Info().Runs)
	}
}

func TestJitterDelaysRunsAndLosesNone(t *testing.T) {
	f := setup(t)
	must(f.AddEvery(10*sec, f.taking(), facade.Jitter(8*sec), facade.Limit(100)))
	f.clock.Advance(time.Hour)
	require.Len(t, f.began, 100)
	for i, began := range f.began {
		assert.EqualValues(t, 10*(i+1), f.planned[i])
		assert.InDelta(t, 4, began-f.planned[i], 4)
	}
	assert.NotEqual(t, f.planned, f.began)
}

func TestBounds(t *testing.T) {
	at := func(seconds time.Duration) time.Time { return start.Add(seconds * sec) }
	for name, c := range map[string]struct {
		opts                []facade.TaskOption
		every, cron, oneOff []float64
	}{
		"limit":       {[]facade.TaskOption{facade.Limit(2)}, []float64{10, 20}, []float64{10, 20}, []float64{10}},
		"immediately": {[]facade.TaskOption{facade.Limit(2), facade.Immediately()}, []float64{0, 10}, []float64{0, 10}, []float64{0}},
		"window":      {[]facade.TaskOption{facade.EndAt(at(45)), facade.StartAt(at(25))}, []float64{25, 35, 45}, []float64{30, 40}, []float64{25}},
		"start now":   {[]facade.TaskOption{facade.StartAt(at(0)), facade.Limit(1)}, []float64{0}, []float64{10}, []float64{10}},
		"past start":  {[]facade.TaskOption{facade.StartAt(at(-27)), facade.Limit(2)}, []float64{3, 13}, []float64{10, 20}, []float64{10}},
	} {
		t.Run(name, func(t *testing.T) {
			check := func(want []float64, add adder) {
				f := setup(t)
				h := must(add(f))
				f.clock.Advance(time.Duration(want[len(want)-1]) * sec)
				assert.Equal(t, want, f.began)
				assert.True(t, isDone(h.Done()))
			}
			check(c.every, func(f *fixture) (*facade.Handle, error) { return f.AddEvery(10*sec, f.taking(), c.opts...) })
			check(c.every, func(f *fixture) (*facade.Handle, error) { return f.AddFixedDelay(10*sec, f.taking(), c.opts...) })
			check(c.cron, func(f *fixture) (*facade.Handle, error) { return f.AddCron("*/10 * * * * *", f.taking(), c.opts...) })
			check(c.oneOff, func(f *fixture) (*facade.Handle, error) { return f.AddDelay(10*sec, f.taking(), c.opts...) })
		})
	}
}

func TestAOneShotThatIsTooLateSaysSo(t *testing.T) {
	f := setup(t)
	h := must(f.AddDelayTask(start.Add(-time.Hour), f.taking(), facade.SkipMissed(time.Minute)))
	assert.ErrorContains(t, h.Wait(t.Context()), "missed")
	assert.Empty(t, f.began)
	assert.Equal(t, 1, f.count(facade.Missed))
}

func TestAPanicOrGoexitEndsNothing(t *testing.T) {
	f := setup(t, facade.WithWorkers(2))
	runs := 0
	must(f.AddEverySecond(1, facade.Func(func() {
		if runs++; runs == 1 {
			panic(errBoom)
		} else if runs == 2 {
			runtime.Goexit()
		}
	}), facade.SkipOverlap()))
	must(f.AddEverySecond(1, f.taking()))
	f.clock.Advance(5 * sec)
	assert.Equal(t, 5, runs)
	assert.Len(t, f.began, 5)
	require.Len(t, f.failures, 2)
	assert.ErrorIs(t, f.failures[0].Err, errBoom)
	assert.ErrorIs(t, f.failures[1].Err, errorhandling.ErrGoexit)
	assert.Contains(t, f.failures[0].Task, "TestAPanicOrGoexitEndsNothing")
}

func TestARuleThatPanicsEndsItsTaskWithAReport(t *testing.T) {
	f := setup(t)
	h := must(f.Add(ruleFunc(func(after time.Time) time.Time {
		if after.After(start) {
			panic(errBoom)
		}
		return after.Add(sec)
	}), f.taking()))
	f.clock.Advance(time.Minute)
	assert.ErrorIs(t, h.Wait(t.Context()), errBoom)
	assert.Len(t, f.began, 1)
	assert.Len(t, f.failures, 1)
}

func TestARuleThatCallsGoexitEndsItsTask(t *testing.T) {
	f := setup(t)
	h := must(f.Add(ruleFunc(func(after time.Time) time.Time {
		if after.After(start) {
			runtime.Goexit()
		}
		return after.Add(sec)
	}), nothing))
	f.clock.Advance(time.Minute)
	assert.ErrorIs(t, h.Wait(t.Context()), errorhandling.ErrGoexit)
}

func TestAnErrorWhoseMethodsPanicIsAFailureLikeAnyOther(t *testing.T) {
	f := setup(t)
	h := must(f.AddDelay(0, func(context.Context) error { return (*fs.PathError)(nil) }, facade.Retry(2, sec)))
	f.clock.Advance(time.Minute)
	assert.IsType(t, new(errorhandling.PanicError), h.Wait(t.Context()))
	assert.Len(t, f.failures, 2)
}

func TestOverlapPoliciesAfterASuspend(t *testing.T) {
	f := setup(t)
	skips := must(f.AddEveryHour(nothing, facade.SkipOverlap()))
	must(f.AddEveryHour(f.taking(100*time.Hour), facade.ReplaceOverlap()))
	f.clock.Advance(70 * time.Minute)
	f.clock.Jump(140 * time.Minute)
	f.clock.Advance(sec)
	assert.Equal(t, []int{2, 1, 0}, []int{skips.Info().Runs, skips.Info().Misses, skips.Info().Skips})
	assert.Equal(t, []float64{3601, 3*3600 + 1}, f.planned)
}

func TestPlannedTimesAreExactOnTheRealClock(t *testing.T) {
	s := facade.New()
	defer s.Stop()
	grid := time.Now().Round(0)
	h := must(s.AddEvery(time.Millisecond, func(ctx context.Context) error {
		assert.Zero(t, executor.Planned(ctx).Sub(grid)%time.Millisecond)
		return nil
	}, facade.StartAt(grid), facade.Limit(3), facade.RunAllMissed()))
	assert.NoError(t, h.Wait(t.Context()))
}

func TestAnAttemptThatIsCanceledAfterItsTimeoutIsTheLast(t *testing.T) {
	f := setup(t)
	deaf := func(ctx context.Context) error { f.clock.Sleep(10 * sec); return ctx.Err() }
	h := must(f.AddDelay(0, deaf, facade.Timeout(sec), facade.Retry(2, sec)))
	f.clock.Advance(5 * sec)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	require.Error(t, f.Shutdown(ended))
	f.clock.Advance(time.Minute)
	assert.ErrorIs(t, h.Wait(t.Context()), context.DeadlineExceeded)
}

func TestAnImmediateRunThatAPauseHeldBackDoesNotOverlap(t *testing.T) {
	f := setup(t)
	h := must(f.AddEvery(time.Hour, f.taking(10*sec), facade.Immediately(), facade.SkipOverlap()))
	h.Pause()
	require.NoError(t, h.RunNow())
	f.clock.Advance(sec)
	h.Resume()
	f.clock.Advance(time.Hour)
	assert.Equal(t, []float64{0, 3600}, f.began)
	assert.Equal(t, 1, h.Info().Skips)
}

func TestRunMissedWithinCatchesUpOnRecentTimesOnly(t *testing.T) {
	for name, c := range map[string]struct {
		opts    []facade.TaskOption
		planned []float64
		missed  int
	}{
		"some":       {[]facade.TaskOption{facade.RunMissedWithin(25 * sec)}, []float64{80, 90, 100}, 7},
		"just over":  {[]facade.TaskOption{facade.RunMissedWithin(25*sec - 1)}, []float64{90, 100}, 8},
		"all":        {[]facade.TaskOption{facade.RunMissedWithin(time.Hour), facade.Limit(3)}, []float64{10, 20, 30}, 0},
		"none":       {[]facade.TaskOption{facade.RunMissedWithin(sec)}, nil, 10},
		"ended":      {[]facade.TaskOption{facade.RunMissedWithin(25 * sec), facade.EndAt(start.Add(50 * sec))}, nil, 5},
		"just ended": {[]facade.TaskOption{facade.RunMissedWithin(25 * sec), facade.EndAt(start.Add(90 * sec))}, []float64{80, 90}, 7},
	} {
		f := setup(t)
		must(f.AddCron("*/10 * * * * *", f.taking(), c.opts...))
		f.clock.Jump(105 * sec)
		assert.Equal(t, c.planned, f.planned, name)
		assert.Equal(t, c.missed, f.count(facade.Missed), name)
	}

	f := setup(t)
	must(f.AddEvery(10*sec, f.taking(55*sec), facade.RunMissedWithin(20*sec)))
	f.clock.Advance(70 * sec)
	assert.Equal(t, []float64{10, 50, 60, 70}, f.planned)
	assert.Equal(t, 3, f.count(facade.Missed))
}

func TestATaskInItsLastAllowedRunCannotBeRescheduled(t *testing.T) {
	f := setup(t)
	h := must(f.AddEvery(time.Minute, f.taking(time.Minute), facade.Limit(1)))
	f.clock.Advance(90 * sec)
	assert.ErrorIs(t, h.RescheduleDelay(sec), facade.ErrEnded)
	f.clock.Advance(time.Hour)
	assert.Equal(t, []float64{60}, f.began)
}
