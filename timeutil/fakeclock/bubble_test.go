package fakeclock_test

import (
	"context"
	"net"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

func TestATaskThatFansOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock := fakeclock.New(start)
		s := facade.New(facade.WithClock(clock), facade.WithLocation(time.UTC))
		defer s.Stop()

		nightly, err := s.AddCron("0 3 * * *", func(ctx context.Context) error {
			var shards errgroup.Group
			for range 8 {
				shards.Go(func() error { return executor.Sleep(ctx, 20*time.Minute) })
			}
			return shards.Wait()
		})
		require.NoError(t, err)

		clock.Advance(30 * 24 * time.Hour)

		assert.Equal(t, 30, nightly.Info().Runs)
		assert.Equal(t, 20*time.Minute, nightly.Info().LastDuration)
	})
}

func TestInABubbleAnyWaitIsSettled(t *testing.T) {
	for name, waitAMinute := range map[string]func(context.Context, *fakeclock.Clock){
		"clock.After": func(ctx context.Context, clock *fakeclock.Clock) {
			select {
			case <-clock.After(time.Minute):
			case <-ctx.Done():
			}
		},
		"a ticker": func(_ context.Context, clock *fakeclock.Clock) {
			ticker := clock.NewTicker(time.Second)
			defer ticker.Stop()
			for range 60 {
				<-ticker.Chan()
			}
		},
		"goroutines": func(_ context.Context, clock *fakeclock.Clock) {
			var group sync.WaitGroup
			group.Go(func() { clock.Sleep(40 * time.Second); clock.Sleep(20 * time.Second) })
			group.Go(func() { clock.Sleep(time.Second) })
			group.Wait()
		},
		"package time, then the clock": func(_ context.Context, clock *fakeclock.Clock) {
			time.Sleep(10 * time.Second)
			clock.Sleep(20 * time.Second)
			<-time.After(30 * time.Second)
		},
		"its own timeout": func(ctx context.Context, _ *fakeclock.Clock) {
			ctx, cancel := context.WithTimeout(ctx, time.Minute)
			defer cancel()
			_ = executor.Sleep(ctx, time.Hour)
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				clock := fakeclock.New(start)
				s := facade.New(facade.WithClock(clock))
				defer s.Stop()
				var ended []time.Duration
				_, err := s.AddEvery(time.Hour, func(ctx context.Context) error {
					waitAMinute(ctx, clock)
					ended = append(ended, clock.Since(start))
					return nil
				}, facade.Timeout(10*time.Minute))
				require.NoError(t, err)

				clock.Advance(61*time.Minute - 1)
				assert.Empty(t, ended)
				clock.Advance(1)
				assert.Len(t, ended, 1)
				clock.Advance(90 * time.Minute)
				assert.Equal(t, []time.Duration{61 * time.Minute, 121 * time.Minute}, ended)
			})
		})
	}
}

func TestInABubbleTheWallClockStepsUnderAWaitingTask(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock := fakeclock.New(start)
		s := facade.New(facade.WithClock(clock), facade.WithLocation(time.UTC))
		defer s.Stop()
		var seen []string
		note := func(what string) { seen = append(seen, what+" "+clock.Now().Format("15:04")) }
		_, err := s.AddDelay(0, func(ctx context.Context) error { <-ctx.Done(); note("timeout"); return nil }, facade.Timeout(time.Hour))
		require.NoError(t, err)
		_, err = s.AddCron("0 5 * * *", facade.Func(func() { note("cron") }))
		require.NoError(t, err)

		clock.Jump(5 * time.Hour)
		assert.Equal(t, []string{"cron 05:00"}, seen)
		clock.Advance(2 * time.Hour)
		assert.Equal(t, []string{"cron 05:00", "timeout 06:00"}, seen)
	})
}

func TestATimeoutInFakeTimeLeavesRealTimeAlone(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	past, future := time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC), time.Now().AddDate(50, 0, 0)
	for _, clock := range []clockwork.Clock{fakeclock.New(past), fakeclock.New(future), clockwork.NewFakeClockAt(past)} {
		s := facade.New(facade.WithClock(clock))
		h, err := s.AddDelay(0, func(ctx context.Context) error {
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", listener.Addr().String())
			if err != nil {
				return err
			}
			inner, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
			defer cancel()
			<-inner.Done()
			assert.ErrorIs(t, inner.Err(), context.DeadlineExceeded)
			assert.NoError(t, ctx.Err())
			return conn.Close()
		}, facade.Timeout(time.Millisecond))
		require.NoError(t, err)
		assert.NoError(t, h.Wait(t.Context()))
		assert.NoError(t, s.Shutdown(t.Context()))
	}
}
