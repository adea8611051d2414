package facade_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-co-op/gocron/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

var errHeld = errors.New("held")

// plainLocker gives mutual exclusion and nothing more.
type plainLocker map[string]bool

func (l plainLocker) Lock(_ context.Context, key string) (gocron.Lock, error) {
	if l[key] {
		return nil, errHeld
	}
	l[key] = true
	return unlocker(func() { delete(l, key) }), nil
}

type unlocker func()

func (u unlocker) Unlock(context.Context) error { u(); return nil }

type skewedClock struct {
	*fakeclock.Clock
	skew time.Duration
}

func (c skewedClock) Now() time.Time { return c.Clock.Now().Add(c.skew) }

func TestEachPlannedTimeRunsOnceAcrossReplicas(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		clock, locker := fakeclock.New(start), plainLocker{}
		period := rapid.SampledFrom([]time.Duration{sec, 7 * sec, time.Hour}).Draw(rt, "period")
		takes := min(period, 20*sec) * time.Duration(rapid.SampledFrom([]int{0, 1, 9, 25}).Draw(rt, "tenths")) / 10
		var planned []time.Time
		var replicas []*fixture
		inside := 0
		for range 3 {
			skew := time.Duration(rapid.IntRange(0, 5000).Draw(rt, "skew")) * time.Millisecond
			f := setupOn(t, clock, facade.WithClock(skewedClock{clock, skew}), facade.WithLocker(locker))
			must(f.AddEvery(period, func(ctx context.Context) error {
				inside++
				defer func() { inside-- }()
				assert.Equal(rt, 1, inside)
				planned = append(planned, executor.Planned(ctx))
				return executor.Sleep(ctx, takes)
			}, facade.Name("a"), facade.StartAt(start.Add(time.Minute)), facade.EndAt(start.Add(time.Minute+23*period))))
			replicas = append(replicas, f)
			clock.Advance(300 * time.Millisecond)
		}
		clock.Advance(2*time.Minute + 80*period)
		slices.SortFunc(planned, time.Time.Compare)
		require.Len(rt, slices.Compact(slices.Clone(planned)), len(planned), "a time ran twice")
		if takes < period {
			require.Len(rt, planned, 24)
		}
		for _, f := range replicas {
			require.Equal(rt, 24, f.count(facade.Finished)+f.count(facade.Skipped)+f.count(facade.Missed))
		}
		require.Empty(rt, locker)
	})
}

func TestIntervalsShareAGridAndOthersStayLocal(t *testing.T) {
	clock, locker := fakeclock.New(start), plainLocker{}
	a, b := setupOn(t, clock, facade.WithLocker(locker)), setupOn(t, clock, facade.WithLocker(locker))
	_, err := a.AddEveryHour(nothing)
	assert.ErrorIs(t, err, executor.ErrInvalid)
	for _, f := range []*fixture{a, b} {
		clock.Advance(7 * sec)
		must(f.AddEveryMinute(1, f.taking(), facade.Name("shared")))
		must(f.AddEveryMinute(1, f.taking(), facade.Local()))
		must(f.AddDelayTask(start.Add(30*sec), f.taking(), facade.Name("once")))
	}
	clock.Advance(time.Minute)
	assert.Equal(t, []float64{30, 60, 67}, a.began)
	assert.Equal(t, []float64{30, 74}, b.began)
	assert.ErrorIs(t, b.events[2].Err, errHeld)
}

func TestAReplicaThatWakesLateRepeatsNothing(t *testing.T) {
	clock, locker := fakeclock.New(start), plainLocker{}
	a, b := setupOn(t, clock, facade.WithLocker(locker)), setupOn(t, clock, facade.WithLocker(locker), facade.WithWorkers(1))
	must(b.AddDelay(0, func(ctx context.Context) error { return executor.Sleep(ctx, 210*time.Minute) }))
	for _, f := range []*fixture{a, b} {
		must(f.AddEveryHour(f.taking(), facade.Name("a"), facade.RunAllMissed()))
	}
	clock.Advance(220 * time.Minute)
	assert.Len(t, a.began, 3)
	assert.Empty(t, b.began)
}

type electorFunc func() error

func (f electorFunc) IsLeader(context.Context) error { return f() }

func TestElector(t *testing.T) {
	verdict := errHeld
	f := setup(t, facade.WithElector(electorFunc(func() error { return verdict })))
	h := must(f.AddEvery(10*sec, f.taking()))
	f.clock.Advance(25 * sec)
	require.NoError(t, h.RunNow())
	f.clock.Advance(0)
	verdict = nil
	f.clock.Advance(10 * sec)
	assert.Equal(t, []float64{25, 30}, f.began)
	assert.Equal(t, 2, f.count(facade.Skipped))
}

// lossyLocker's locks are lost when it is closed.
type lossyLocker chan struct{}

func (l lossyLocker) Lock(context.Context, string) (gocron.Lock, error) { return l, nil }
func (l lossyLocker) Unlock(context.Context) error                      { return nil }
func (l lossyLocker) Lost() <-chan struct{}                             { return l }

func TestLosingTheLockCancelsTheRun(t *testing.T) {
	locker := make(lossyLocker)
	f := setup(t, facade.WithLocker(locker))
	h := must(f.AddEveryMinute(1, f.taking(time.Hour), facade.Name("a"), facade.Limit(1)))
	f.clock.Advance(2 * time.Minute)
	close(locker)
	assert.ErrorIs(t, h.Wait(t.Context()), context.Canceled)
}

type lockerFunc func(context.Context, string) (gocron.Lock, error)

func (f lockerFunc) Lock(ctx context.Context, key string) (gocron.Lock, error) { return f(ctx, key) }

func TestLockersThatWaitOrExpireRunNothingTwice(t *testing.T) {
	for name, c := range map[string]struct {
		waits, lifetime, jitter time.Duration
	}{"waits": {waits: 3 * time.Minute}, "expires before the jitter is over": {lifetime: 20 * sec, jitter: 50 * sec}} {
		clock, plain := fakeclock.New(start), plainLocker{}
		locker := lockerFunc(func(ctx context.Context, key string) (gocron.Lock, error) {
			for waited := time.Duration(0); plain[key] && waited < c.waits; waited += sec {
				clock.Sleep(sec)
			}
			if c.lifetime > 0 && !plain[key] {
				clock.AfterFunc(c.lifetime, func() { delete(plain, key) })
			}
			return plain.Lock(ctx, key)
		})
		a, b := setupOn(t, clock, facade.WithLocker(locker)), setupOn(t, clock, facade.WithLocker(locker))
		for _, f := range []*fixture{a, b} {
			must(f.AddCron("0 1-24 12 1 1 ? 2020", a.taking(), facade.Name("a"), facade.Jitter(c.jitter)))
		}
		clock.Advance(2 * time.Hour)
		assert.Len(t, a.planned, 24, name)
		assert.IsIncreasing(t, a.planned, name)
	}
}

func TestWaitingForAnotherReplica(t *testing.T) {
	for name, c := range map[string]struct {
		opt           facade.TaskOption
		meanwhile     func(*fixture, *facade.Handle)
		runs, skipped int
	}{
		"a stop drains it":        {nil, func(f *fixture, _ *facade.Handle) { f.Stop() }, 1, 0},
		"a cancel ends it":        {nil, func(_ *fixture, h *facade.Handle) { h.Cancel() }, 0, 1},
		"a timeout ends it":       {facade.Timeout(sec), func(*fixture, *facade.Handle) {}, 1, 3},
		"the next run takes over": {facade.ReplaceOverlap(), func(*fixture, *facade.Handle) {}, 2, 2},
	} {
		locker := plainLocker{"a": true}
		f := setup(t, facade.WithLocker(locker))
		h := must(f.AddEveryMinute(1, f.taking(), facade.Name("a"), c.opt))
		f.clock.Advance(190 * sec)
		c.meanwhile(f, h)
		delete(locker, "a")
		f.clock.Advance(time.Minute)
		assert.Equal(t, []int{c.runs, c.skipped}, []int{len(f.began), f.count(facade.Skipped)}, name)
		assert.Equal(t, c.opt == nil, strings.Contains(f.log.String(), "still running"), name)
	}
}

func TestAnInitialDelayHoldsUnderALocker(t *testing.T) {
	f := setup(t, facade.WithLocker(plainLocker{}))
	assert.Equal(t, start.Add(610*sec), must(f.AddEverySecondAfter(605, 10, nothing, facade.Name("a"))).Next())
}
