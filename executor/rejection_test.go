package executor_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/executor"
)

// full returns an executor whose queue holds all that it may: tasks due in one and two hours.
func full(t *testing.T, policy executor.RejectionPolicy) (f *fixture, first, second *executor.Future) {
	f = onSystemClock(t, executor.WithCapacity(2), executor.WithWorkers(1), executor.WithRejectionPolicy(policy))
	second = must(f.Schedule(2*time.Hour, nothing))
	return f, must(f.Schedule(time.Hour, nothing)), second
}

func TestAbort(t *testing.T) {
	for _, policy := range []executor.RejectionPolicy{nil, executor.Abort} {
		f, first, _ := full(t, policy)
		_, err := f.Submit(nothing)
		assert.ErrorIs(t, err, executor.ErrRejected)
		assert.NotErrorIs(t, err, executor.ErrShutdown)
		first.Cancel()
		assert.NoError(t, must(f.Submit(nothing)).Wait(t.Context()))
	}
}

func TestBlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, _, _ := full(t, executor.Block)
		began := time.Now()
		must(f.Schedule(24*time.Hour, nothing))
		assert.Equal(t, time.Hour, time.Since(began))

		time.AfterFunc(time.Minute, f.Stop)
		_, err := f.Submit(nothing)
		assert.ErrorIs(t, err, executor.ErrShutdown)
	})
}

func TestBlockDoesNotDeadlockTheLastWorker(t *testing.T) {
	f, first, _ := full(t, executor.Block)
	first.Cancel()
	future := must(f.Submit(func(context.Context) error {
		must(f.Submit(nothing))
		_, err := f.Submit(nothing)
		return err
	}))
	assert.ErrorIs(t, future.Wait(t.Context()), executor.ErrRejected)
}

func TestCallerRunsOnlyWhatIsDue(t *testing.T) {
	f, _, _ := full(t, executor.CallerRuns)
	future := must(f.Submit(misdeeds["Goexit"]))
	assert.True(t, isDone(future.Done()))
	assert.ErrorIs(t, future.Wait(t.Context()), errorhandling.ErrGoexit)
	_, err := f.Schedule(time.Minute, nothing)
	assert.ErrorIs(t, err, executor.ErrRejected)
	_, err = f.ScheduleAtFixedRate(0, time.Minute, nothing)
	assert.ErrorIs(t, err, executor.ErrRejected)
}

func TestDiscardOldestReportsWhatItDrops(t *testing.T) {
	f, first, second := full(t, executor.DiscardOldest)
	must(f.Schedule(time.Minute, explode))
	assert.ErrorIs(t, first.Wait(t.Context()), executor.ErrRejected)
	assert.False(t, isDone(second.Done()))
	require.Len(t, f.failures.all(), 1)
	assert.Contains(t, f.failures.all()[0].Task, "nothing")
}

func TestAPolicyOfOnesOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var decide executor.RejectionPolicy
		f, _, _ := full(t, func(r *executor.Rejection) error { return decide(r) })

		decide = func(r *executor.Rejection) error {
			assert.Contains(t, r.Task(), "explode")
			assert.Equal(t, time.Minute, time.Until(r.Planned()))
			return nil
		}
		assert.ErrorIs(t, must(f.Schedule(time.Minute, explode)).Wait(t.Context()), executor.ErrRejected)

		decide = func(*executor.Rejection) error { panic(errBoom) }
		_, err := f.Submit(nothing)
		assert.ErrorIs(t, err, errBoom)

		decide = func(r *executor.Rejection) error {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			return r.Wait(ctx)
		}
		_, err = f.Submit(nothing)
		assert.ErrorIs(t, err, executor.ErrRejected)
		assert.ErrorIs(t, err, context.DeadlineExceeded)

		f.Stop()
		_, err = f.Submit(nothing)
		assert.ErrorIs(t, err, executor.ErrShutdown, "no policy is asked after shutdown")
	})
}

func TestARejectionKnowsItsTaskAfterThePolicyHasReturned(t *testing.T) {
	var kept *executor.Rejection
	f := onFakeClock(t, executor.WithCapacity(1), executor.WithRejectionPolicy(func(r *executor.Rejection) error {
		kept = r
		return nil
	}))
	must(f.Schedule(time.Hour, nothing))
	must(f.Schedule(time.Hour, forever))
	assert.Contains(t, kept.Task(), "forever")
}
