package facade_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/timeutil"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

func TestANamedDelayCountsFromTheLatestCall(t *testing.T) {
	for name, opt := range map[string]facade.TaskOption{
		"alone": nil, "timeout": facade.Timeout(time.Minute), "limit": facade.Limit(1), "end": facade.EndAt(start.Add(time.Hour)),
	} {
		f := setup(t)
		for range 6 {
			must(f.AddDelay(10*sec, f.taking(), facade.Name("idle"), opt))
			must(f.AddDelaySeconds(11, f.taking(), facade.Name("seconds"), opt))
			must(f.AddDelayTask(start.Add(25*sec), f.taking(), facade.Name("date"), opt))
			f.clock.Advance(4 * sec)
		}
		f.clock.Advance(time.Minute)
		assert.Equal(t, []float64{25, 30, 31}, f.began, name)
	}
}

// labeled is a daily rule whose String says nothing of its hour.
type labeled struct{ hour int }

func (*labeled) String() string { return "daily" }

func (l *labeled) Next(after time.Time) time.Time {
	return must(timeutil.Daily(l.hour, 0, 0)).Next(after)
}

func TestALabelProvesNothing(t *testing.T) {
	for name, change := range map[string]func(*fixture, *facade.Handle, *labeled){
		"reschedule": func(_ *fixture, h *facade.Handle, _ *labeled) { must(0, h.Reschedule(&labeled{17})) },
		"add again": func(f *fixture, _ *facade.Handle, _ *labeled) {
			must(f.Add(&labeled{17}, f.taking(), facade.Name("a")))
		},
		"sync": func(f *fixture, _ *facade.Handle, _ *labeled) {
			must(0, f.Sync("file", facade.Spec{Name: "a", Rule: &labeled{17}, Task: f.taking()}))
		},
		"the same value, changed": func(_ *fixture, h *facade.Handle, rule *labeled) {
			rule.hour = 17
			must(0, h.Reschedule(rule))
		},
	} {
		f, rule := setup(t), &labeled{9}
		h := must(f.Add(rule, f.taking(), facade.Name("a"), facade.Tags("file")))
		change(f, h, rule)
		f.clock.Advance(30 * time.Hour)
		assert.Equal(t, []float64{5 * 3600, 29 * 3600}, f.began, name)
	}
}

func TestARuleThatAgreesOnlyOnTheNextTimeStillTakesOver(t *testing.T) {
	f := setup(t)
	then := func(gap time.Duration) ruleFunc {
		return func(after time.Time) time.Time {
			if after.Equal(start) {
				return start.Add(10 * sec)
			}
			return after.Add(gap)
		}
	}
	h := must(f.Add(then(10*sec), f.taking()))
	f.clock.Advance(5 * sec)
	require.NoError(t, h.Reschedule(then(3*sec)))
	f.clock.Advance(11 * sec)
	assert.Equal(t, []float64{10, 13, 16}, f.began)
}

func TestShutdownReturnsInsideAnyCallback(t *testing.T) {
	for _, where := range []string{"task", "started", "failed", "handler", "middleware"} {
		try := func(t *testing.T, clock facade.Option, wait func(time.Duration)) {
			var s *facade.Schedule
			var otherEnded, returned bool
			shutDown := func(here string) {
				if here == where {
					assert.NoError(t, s.Shutdown(context.Background()))
					assert.True(t, otherEnded, "it waits for the others")
					returned = true
				}
			}
			s = facade.New(clock,
				facade.WithErrorHandler(func(errorhandling.Failure) { shutDown("handler") }),
				facade.WithListener(func(e facade.Event) {
					if e.Named {
						shutDown(string(e.Kind))
					}
				}),
				facade.WithMiddleware(func(ctx context.Context, run facade.Run, next facade.Task) error {
					if run.Named {
						shutDown("middleware")
					}
					return next(ctx)
				}))
			must(s.AddDelay(0, func(ctx context.Context) error {
				defer func() { otherEnded = true }()
				return executor.Sleep(ctx, 10*sec)
			}))
			must(s.AddEvery(sec, func(context.Context) error { shutDown("task"); return errBoom }, facade.Name("a")))
			wait(time.Minute)
			require.True(t, isDone(s.Done()), where)
			assert.True(t, returned, where)
		}
		clock := fakeclock.New(start)
		try(t, facade.WithClock(clock), clock.Advance)
		synctest.Test(t, func(t *testing.T) { try(t, nil, time.Sleep) })
	}
}

func TestStatsCountOnlyRealRuns(t *testing.T) {
	for name, c := range map[string]struct {
		add  func(*fixture)
		want uint64
	}{
		"skipped": {func(f *fixture) {
			must(f.AddEvery(sec, f.taking(10*sec, 10*sec, 10*sec, 10*sec, 10*sec), facade.SkipOverlap(), facade.Limit(5)))
		}, 5},
		"paused":          {func(f *fixture) { must(f.AddEvery(sec, nothing)).Pause() }, 0},
		"schedule paused": {func(f *fixture) { f.Pause(); must(f.AddDelay(sec, nothing)) }, 0},
		"missed":          {func(f *fixture) { must(f.AddDelayTask(start.Add(-time.Hour), nothing, facade.SkipMissed(sec))) }, 0},
		"replanned":       {func(f *fixture) { must(f.AddFixedHour(3, nothing)); f.clock.Jump(-5 * time.Hour) }, 0},
	} {
		f := setup(t)
		c.add(f)
		f.clock.Advance(time.Hour)
		assert.Equal(t, []uint64{c.want, 0}, []uint64{f.Stats().Completed, f.Stats().Failed}, name)
	}
}

func TestNoRunStartsAfterTheEnd(t *testing.T) {
	end := facade.EndAt(start.Add(time.Hour + sec))
	for range 20 {
		f := setup(t)
		must(f.AddEvery(time.Hour, f.taking(), facade.Jitter(10*time.Minute), end))
		must(f.AddCron("0 * * * *", f.taking(), facade.Jitter(10*time.Minute), end))
		must(f.AddDelay(time.Hour, f.taking(), facade.Jitter(10*time.Minute), end))
		must(f.AddEveryHour(f.taking(), facade.EndAt(start.Add(time.Hour)))) // its guard is cut short
		must(f.AddEvery(time.Hour, f.taking(), facade.Name("a"), facade.Jitter(10*time.Minute)))
		must(f.AddEvery(time.Hour, f.taking(), facade.Name("a"), facade.Jitter(10*time.Minute), end))
		f.clock.Advance(2 * time.Hour)
		require.Len(t, f.began, 5)
		assert.EqualValues(t, 3600, f.began[0])
		assert.LessOrEqual(t, f.began[4], 3601.0)
	}
}

func TestTasksThatPileUpLeaveWorkersForTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		s, release := facade.New(facade.WithLogger(slog.New(slog.NewTextHandler(&log, nil)))), make(chan struct{})
		defer close(release)
		defer s.Stop()
		var piles facade.Handles
		for _, name := range []string{"first", "second"} {
			piles = append(piles, must(s.AddEvery(time.Millisecond, facade.Func(func() { <-release }), facade.Name(name), facade.AllowOverlap())))
		}
		healthy := must(s.AddEvery(sec, facade.Func(func() { time.Sleep(sec) }), facade.AllowOverlap(), facade.Limit(25)))
		time.Sleep(26 * sec)
		synctest.Wait()
		assert.InDelta(t, executor.MaxWorkers*2/3, s.Stats().Running, 10)
		assert.Equal(t, []int{25, 0}, []int{healthy.Info().Runs, healthy.Info().Skips})
		for _, h := range piles {
			assert.Equal(t, 26_000, h.Info().Running+h.Info().Skips)
			assert.Equal(t, 1, strings.Count(log.String(), "task="+h.Info().Name))
		}
	})
}

func TestAOneShotThatHangsIsLoggedOnce(t *testing.T) {
	for _, add := range []adder{
		func(f *fixture) (*facade.Handle, error) { return f.AddDelay(sec, f.taking(48*time.Hour)) },
		func(f *fixture) (*facade.Handle, error) {
			return f.AddDelayTask(start.Add(sec), f.taking(48*time.Hour))
		},
		func(f *fixture) (*facade.Handle, error) {
			return f.AddEvery(sec, f.taking(48*time.Hour), facade.Limit(1))
		},
	} {
		f := setupUnheard(t, fakeclock.New(start))
		h := must(add(f))
		f.clock.Advance(time.Minute)
		assert.Empty(t, f.log.String())
		f.clock.Advance(sec)
		assert.Equal(t, 1, f.Stats().Stuck)
		f.clock.Advance(24 * time.Hour)
		assert.Equal(t, 1, strings.Count(f.log.String(), `still running" task=`+h.Info().Name))
	}
}

func TestAFloodOfStuckTasksIsLoggedAtABoundedRate(t *testing.T) {
	f := setup(t)
	for i := range 100 {
		must(f.AddDelay(0, f.taking(time.Hour), facade.Name(fmt.Sprint(i))))
	}
	f.clock.Advance(40*sec - 1)
	for _, want := range []int{40, 100, 100} {
		f.clock.Advance(time.Minute)
		assert.Equal(t, want, strings.Count(f.log.String(), "still running"))
		assert.Equal(t, 100, f.Stats().Stuck)
	}
}

func TestAFloodOfMissedRunsIsLoggedAtABoundedRate(t *testing.T) {
	f := setup(t)
	for range 1000 {
		must(f.AddEveryHour(nothing))
	}
	f.clock.Jump(150 * time.Minute)
	assert.Equal(t, 1000, f.count(facade.Missed))
	assert.Equal(t, 600, strings.Count(f.log.String(), "missed runs"))
}

func TestWhatAnEndedTaskSaysOfItselfStays(t *testing.T) {
	f := setupUnheard(t, fakeclock.New(start))
	finished := facade.Handles{must(f.AddDelay(sec, nothing)), must(f.AddDelayTask(start.Add(sec), nothing))}
	canceled, stopped := must(f.AddDelay(time.Hour, nothing)), must(f.AddDelay(time.Hour, nothing))
	canceled.Cancel()
	f.clock.Advance(time.Minute)
	for _, step := range []time.Duration{time.Hour, -24 * time.Hour} {
		f.clock.Jump(step)
		for _, h := range finished {
			assert.Equal(t, start.Add(sec), h.Info().LastRun)
		}
	}
	f.Stop()
	for _, h := range append(finished, canceled, stopped) {
		h.Pause()
		assert.Equal(t, "github.com/punctual/punctual/facade_test.nothing", h.Info().Name)
	}
}

func TestTimesKeepTheirZonesHoweverFarAway(t *testing.T) {
	f, tokyo := setup(t), must(time.LoadLocation("Asia/Tokyo"))
	for _, at := range []time.Time{start.Add(time.Hour).In(tokyo), time.Date(9999, 1, 1, 0, 0, 0, 0, tokyo), {}} {
		assert.Equal(t, at, must(f.AddDelayTask(at, nothing)).Next())
		if !at.IsZero() {
			assert.Equal(t, at, must(f.Add(ruleFunc(func(time.Time) time.Time { return at }), nothing)).Next())
		}
	}
	var days []int
	must(f.AddCron("CRON_TZ=Asia/Tokyo 0 1 * * *", func(ctx context.Context) error {
		days = append(days, executor.Planned(ctx).Day())
		return nil
	}))
	f.clock.Advance(48 * time.Hour)
	assert.Equal(t, []int{2, 3}, days)
}
