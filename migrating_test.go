package punctual_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-co-op/gocron/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/timeutil/cron"
)

// These tests run gocron beside a Schedule, to keep docs/migrating.md true of both.

// inGocron runs a test in simulated time, with a gocron scheduler that has started.
func inGocron(t *testing.T, test func(*testing.T, gocron.Scheduler)) {
	synctest.Test(t, func(t *testing.T) {
		s, err := gocron.NewScheduler()
		require.NoError(t, err)
		s.Start()
		defer s.Shutdown()
		test(t, s)
	})
}

// sleep lets simulated time pass, and whatever fell due run.
func sleep(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestThePortedJobRunsOnTheSameDays(t *testing.T) {
	var days []string
	report := func(context.Context) error {
		days = append(days, time.Now().Format(time.DateTime))
		return nil
	}
	inGocron(t, func(t *testing.T, s gocron.Scheduler) {
		_, err := s.NewJob(gocron.CronJob("0 0 */2 * MON", false), gocron.NewTask(report))
		require.NoError(t, err)
		sleep(12*24*time.Hour + time.Minute)
	})
	theirs := days
	days = nil
	synctest.Test(t, func(t *testing.T) {
		s := facade.New(facade.WithCronDialect(cron.Robfig))
		_, err := s.AddCron("0 0 */2 * MON", report, facade.AllowOverlap())
		require.NoError(t, err)
		sleep(12*24*time.Hour + time.Minute)
		require.NoError(t, s.Shutdown(t.Context()))
	})
	assert.Greater(t, len(days), 5)
	assert.Equal(t, theirs, days)
}

func TestANameIsALabelThereAndAnIdentityHere(t *testing.T) {
	var runs atomic.Int32
	count := func() { runs.Add(1) }
	inGocron(t, func(t *testing.T, s gocron.Scheduler) {
		for range 2 {
			_, err := s.NewJob(gocron.DurationJob(time.Second), gocron.NewTask(count), gocron.WithName("sync"))
			require.NoError(t, err)
		}
		sleep(time.Second)
	})
	assert.EqualValues(t, 2, runs.Swap(0))

	synctest.Test(t, func(t *testing.T) {
		s := facade.New()
		defer s.Stop()
		for range 2 {
			s.AddEvery(time.Second, facade.Func(count), facade.Name("sync"))
		}
		sleep(time.Second)
	})
	assert.EqualValues(t, 1, runs.Load())
}

func TestShutdownCancelsThereAndDrainsHere(t *testing.T) {
	untilCanceled := func(ctx context.Context) error {
		<-ctx.Done()
		return nil
	}
	inGocron(t, func(t *testing.T, s gocron.Scheduler) {
		_, err := s.NewJob(gocron.OneTimeJob(gocron.OneTimeJobStartImmediately()), gocron.NewTask(untilCanceled))
		require.NoError(t, err)
		sleep(time.Second)
		assert.NoError(t, s.Shutdown())
	})
	for _, interrupt := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			s := facade.New()
			s.AddDelay(0, untilCanceled)
			sleep(time.Second)
			if interrupt {
				s.All().Interrupt()
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			assert.Equal(t, interrupt, s.Shutdown(ctx) == nil)
		})
	}
}

func TestTheContextOutlivesTheRunOnlyThere(t *testing.T) {
	contexts := make(chan context.Context, 1)
	keep := func(ctx context.Context) error {
		contexts <- ctx
		return nil
	}
	inGocron(t, func(t *testing.T, s gocron.Scheduler) {
		_, err := s.NewJob(gocron.DurationJob(time.Hour), gocron.NewTask(keep))
		require.NoError(t, err)
		sleep(time.Hour)
		assert.NoError(t, (<-contexts).Err())
	})
	synctest.Test(t, func(t *testing.T) {
		s := facade.New()
		defer s.Stop()
		s.AddEvery(time.Hour, keep)
		sleep(time.Hour)
		assert.Error(t, (<-contexts).Err())
	})
}
