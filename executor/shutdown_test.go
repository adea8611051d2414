package executor_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/timeutil"
)

func TestShutdownFinishesWhatIsDueAndEndsTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := onSystemClock(t, executor.WithWorkers(2))
		running := must(f.Submit(sleeping(20 * time.Second)))
		runningPeriodic := must(f.ScheduleAtFixedRate(0, time.Second, sleeping(20*time.Second)))
		due := must(f.Submit(nothing))
		ended := []*executor.Future{
			must(f.ScheduleAtFixedRate(0, time.Second, explode)),
			must(f.Schedule(time.Second, explode)),
			must(f.ScheduleRule(timeutil.Hourly(), explode)),
		}
		synctest.Wait()

		f.Stop()
		f.Stop()
		for _, future := range ended {
			assert.True(t, isDone(future.Done()))
			assert.ErrorIs(t, future.Wait(t.Context()), executor.ErrShutdown)
		}
		_, err := f.Schedule(time.Hour, nothing)
		assert.ErrorIs(t, err, executor.ErrRejected)
		assert.ErrorIs(t, err, executor.ErrShutdown)
		assert.False(t, isDone(f.Done()))

		began := time.Now()
		assert.NoError(t, f.Shutdown(t.Context()))
		assert.Equal(t, 20*time.Second, time.Since(began))
		assert.NoError(t, running.Wait(t.Context()))
		assert.NoError(t, due.Wait(t.Context()))
		assert.ErrorIs(t, runningPeriodic.Wait(t.Context()), executor.ErrShutdown)
		assert.Equal(t, executor.Stats{Completed: 3}, f.Stats())
	})
}

func TestOptionsKeepTasksAfterShutdown(t *testing.T) {
	f := onFakeClock(t, executor.WithDelayedAfterShutdown(), executor.WithPeriodicAfterShutdown())
	must(f.Schedule(3*time.Second, f.taking()))
	periodic := must(f.ScheduleAtFixedRate(0, 2*time.Second, f.taking()))
	far := must(f.Schedule(time.Hour, f.taking()))
	f.Stop()
	f.clock.Advance(4 * time.Second)
	assert.Equal(t, seconds(0, 2, 3, 4), f.began.all())
	periodic.Cancel()
	assert.False(t, isDone(f.Done()))
	far.Cancel()
	assert.True(t, isDone(f.Done()))
}

func TestShutdownNow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := onSystemClock(t, executor.WithWorkers(1), executor.WithDelayedAfterShutdown())
		running := must(f.Submit(forever))
		queued := []*executor.Future{
			must(f.Submit(nothing)), must(f.Schedule(time.Hour, nothing)), must(f.ScheduleAtFixedRate(0, 1, nothing)),
		}
		synctest.Wait()
		returned := f.ShutdownNow()
		assert.Len(t, returned, len(queued))
		for _, future := range queued {
			assert.Contains(t, returned, future)
			assert.ErrorIs(t, future.Wait(t.Context()), executor.ErrShutdown)
		}
		assert.ErrorIs(t, running.Wait(t.Context()), context.Canceled)
		<-f.Done()
	})
}

func stubborn(context.Context) error {
	time.Sleep(time.Hour)
	return nil
}

func TestAShutdownThatRunsOutOfTimeCancelsAndNames(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := onSystemClock(t)
		polite := must(f.Submit(forever))
		must(f.Submit(stubborn))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		err := f.Shutdown(ctx)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.ErrorContains(t, err, "executor_test.stubborn")
		assert.ErrorIs(t, polite.Wait(t.Context()), context.Canceled)
		assert.False(t, isDone(f.Done()))
	})
}

func TestShutdownFromInsideTasks(t *testing.T) {
	for _, workers := range []int{0, 1, 2} {
		synctest.Test(t, func(t *testing.T) {
			f := onSystemClock(t, executor.WithWorkers(workers))
			shutDown := func(ctx context.Context) error { return f.Shutdown(ctx) }
			var futures []*executor.Future
			for _, task := range []executor.Task{shutDown, shutDown, sleeping(time.Minute)} {
				futures = append(futures, must(f.Schedule(time.Second, task)))
			}
			for _, future := range futures {
				assert.NoError(t, future.Wait(t.Context()))
			}
			<-f.Done()
		})
	}
}

func TestShutdownFromATaskWaitsForTheOthers(t *testing.T) {
	f := onFakeClock(t)
	must(f.Submit(f.taking(time.Minute)))
	must(f.Schedule(time.Second, func(ctx context.Context) error {
		assert.NoError(t, f.Shutdown(ctx))
		return f.taking()(ctx)
	}))
	f.clock.Advance(time.Hour)
	assert.Equal(t, seconds(0, 60), f.began.all())
	assert.True(t, isDone(f.Done()))
}
