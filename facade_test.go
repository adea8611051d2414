package punctual_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var start = time.Date(2027, 1, 1, 9, 30, 0, 0, time.UTC)

func TestAMonthOfHourlyRuns(t *testing.T) {
	clock := fakeclock.New(start)
	s := facade.New(facade.WithClock(clock), facade.WithLocation(time.UTC))
	defer s.Stop()

	var seen []time.Time
	_, err := s.AddEveryHour(facade.Func(func() { seen = append(seen, clock.Now()) }))
	require.NoError(t, err)

	clock.Advance(30 * 24 * time.Hour)

	require.Len(t, seen, 30*24)
	for i, now := range seen {
		assert.Equal(t, time.Date(2027, 1, 1, 10+i, 0, 1, 0, time.UTC), now)
	}
}

func TestAYearWithOneTaskThatAlwaysPanics(t *testing.T) {
	clock := fakeclock.New(start)
	var failures []errorhandling.Failure
	s := facade.New(facade.WithClock(clock), facade.WithLocation(time.UTC),
		facade.WithErrorHandler(func(f errorhandling.Failure) { failures = append(failures, f) }))

	hourly, err := s.AddEveryHour(facade.Func(func() {}))
	require.NoError(t, err)
	_, err = s.AddFixedHour(0, facade.Func(func() { panic("out of cheese") }), facade.Name("nightly"))
	require.NoError(t, err)

	clock.Advance(365 * 24 * time.Hour)

	assert.Equal(t, 365*24, hourly.Info().Runs)
	require.Len(t, failures, 365)
	assert.Equal(t, "nightly", failures[0].Task)
	assert.Equal(t, time.Date(2027, 1, 2, 0, 0, 2, 0, time.UTC), failures[0].Planned)
	assert.EqualError(t, failures[0].Err, "panic: out of cheese")

	require.NoError(t, s.Shutdown(t.Context()))
	assert.ErrorIs(t, hourly.Wait(t.Context()), executor.ErrShutdown)
}

func TestOnClockworksFakeClock(t *testing.T) {
	clock := clockwork.NewFakeClockAt(start)
	s := facade.New(facade.WithClock(clock))
	defer s.Stop()

	ran := make(chan time.Time)
	_, err := s.AddEveryMinute(1, func(ctx context.Context) error {
		ran <- executor.Planned(ctx)
		return nil
	})
	require.NoError(t, err)

	for minute := range 100 {
		clock.Advance(time.Minute)
		assert.Equal(t, start.Add(time.Duration(minute+1)*time.Minute), <-ran)
	}
}

func TestUnderSynctest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := facade.New(facade.WithLocation(time.UTC))
		defer s.Stop()

		daily, err := s.AddFixedHour(4, facade.Func(func() { time.Sleep(time.Hour) }))
		require.NoError(t, err)

		time.Sleep(90 * 24 * time.Hour)
		assert.Equal(t, 90, daily.Info().Runs)
	})
}

func TestOnTheRealClock(t *testing.T) {
	s := facade.New()
	began := time.Now()
	h, err := s.AddEveryMillisecond(2, func(ctx context.Context) error {
		assert.False(t, time.Now().Before(executor.Planned(ctx)))
		return nil
	}, facade.Limit(11), facade.RunAllMissed())
	require.NoError(t, err)

	require.NoError(t, h.Wait(t.Context()))
	assert.Equal(t, 11, h.Info().Runs)
	assert.GreaterOrEqual(t, time.Since(began), 20*time.Millisecond)
	assert.NoError(t, s.Shutdown(t.Context()))
}
