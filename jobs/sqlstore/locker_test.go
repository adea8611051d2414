package sqlstore

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-co-op/gocron/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

func take(t *testing.T, locker gocron.Locker, key string) *lock {
	t.Helper()
	held, err := locker.Lock(ctx, key)
	require.NoError(t, err)
	return held.(*lock)
}

func expectLocked(t *testing.T, locker gocron.Locker, key string) {
	t.Helper()
	_, err := locker.Lock(ctx, key)
	assert.ErrorIs(t, err, ErrLocked)
}

func countLocks(t *testing.T, s *Store) int {
	var counts map[string]int
	require.NoError(t, s.transact(ctx, s.writer, func(t *session) error {
		counts = t.tally("SELECT name, 1 FROM punctual_locks")
		return nil
	}))
	return len(counts)
}

func TestLocker(t *testing.T) {
	onBoth(t, func(t *testing.T, target string) {
		a, b := open(t, target), open(t, target)
		age := func(d time.Duration) {
			execute(t, a, "UPDATE punctual_locks SET expires_at = expires_at - $1", int64(d))
		}
		first := take(t, a.Locker(), "job")
		expectLocked(t, a.Locker(), "job")
		expectLocked(t, b.Locker(), "job")
		require.NoError(t, first.Unlock(ctx))

		second := take(t, b.Locker(), "job")
		age(lockLease / 2)
		b.locks.renew(ctx, b)
		age(lockLease / 2)
		expectLocked(t, a.Locker(), "job")

		b.locks.remove(second) // as if its process had frozen
		age(2 * lockLease)
		take(t, a.Locker(), "job")
		b.locks.add(second)
		b.locks.renew(ctx, b)
		<-second.Lost()
		require.NoError(t, second.Unlock(ctx))
		expectLocked(t, b.Locker(), "job")

		require.NoError(t, take(t, a.Locker().HoldAtLeast(time.Hour), "brief").Unlock(ctx))
		expectLocked(t, b.Locker(), "brief")
		age(time.Hour)
		take(t, b.Locker(), "brief")

		require.NoError(t, take(t, a.Locker(), "lingers").UnlockAfter(ctx, time.Hour))
		age(time.Hour / 2)
		expectLocked(t, b.Locker(), "lingers")
		age(time.Hour)
		a.locks.sweep(ctx, a)
		assert.Zero(t, countLocks(t, a))
	})
}

func TestReplicasWithSkewRunEachTimeOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, target string) {
		var runs atomic.Int32
		var clocks []*fakeclock.Clock
		for _, skew := range []time.Duration{0, -200 * time.Millisecond} {
			clock := fakeclock.New(time.Date(2027, 1, 4, 0, 30, 0, 0, time.UTC).Add(skew))
			s := facade.New(facade.WithClock(clock), facade.WithLocation(time.UTC), facade.WithLocker(open(t, target).Locker()))
			defer func() { assert.NoError(t, s.Shutdown(ctx)) }()
			_, err := s.AddEveryHour(func(ctx context.Context) error {
				runs.Add(1)
				return executor.Sleep(ctx, 50*time.Millisecond)
			}, facade.Name("settle"))
			require.NoError(t, err)
			clocks = append(clocks, clock)
		}
		for range 24 {
			for _, step := range []time.Duration{30*time.Minute + 1100*time.Millisecond, 30*time.Minute - 1100*time.Millisecond} {
				clocks[0].Advance(step)
				clocks[1].Advance(step)
			}
		}
		assert.EqualValues(t, 24, runs.Load())
	})
}

func TestAFixedDelayRestsInFullEvenThroughAShutdown(t *testing.T) {
	onBoth(t, func(t *testing.T, target string) {
		start := time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)
		clock := fakeclock.New(start)
		var began []float64
		var replicas []*facade.Schedule
		for range 2 {
			s := facade.New(facade.WithClock(clock), facade.WithLocker(open(t, target).Locker()))
			defer func() { assert.NoError(t, s.Shutdown(ctx)) }()
			_, err := s.AddFixedDelay(time.Minute, func(ctx context.Context) error {
				began = append(began, clock.Since(start).Seconds())
				return executor.Sleep(ctx, 55*time.Second)
			}, facade.Name("poll"))
			require.NoError(t, err)
			replicas = append(replicas, s)
		}
		clock.Advance(350 * time.Second)
		require.NoError(t, replicas[0].Shutdown(ctx))
		clock.Advance(50 * time.Second)
		assert.Equal(t, []float64{60, 175, 290}, began)
	})
}
