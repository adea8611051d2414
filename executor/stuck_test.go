package executor_test

import (
	"context"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/internal/engine"
)

func TestTheExecutorHasNoFieldToSet(t *testing.T) {
	for _, public := range []reflect.Type{
		reflect.TypeFor[executor.ScheduledExecutor](), reflect.TypeFor[executor.Future](), reflect.TypeFor[executor.Rejection](),
	} {
		for _, field := range reflect.VisibleFields(public) {
			assert.False(t, field.IsExported(), "%v.%s", public, field.Name)
		}
	}
	assert.Equal(t, engine.MaxWorkers, executor.MaxWorkers)
}

func TestShutdownFromTheErrorHandlerReturns(t *testing.T) {
	for _, workers := range []int{0, 1} {
		synctest.Test(t, func(t *testing.T) {
			var f *fixture
			f = onSystemClock(t, executor.WithWorkers(workers), executor.WithErrorHandler(func(errorhandling.Failure) {
				assert.NoError(t, f.Shutdown(context.Background()))
			}))
			must(f.ScheduleAtFixedRate(time.Second, time.Second, explode))
			<-f.Done()
		})
	}
}

func hang(ctx context.Context) error { return executor.Sleep(ctx, 24*time.Hour) }

func TestAStuckRunIsLoggedOnceAndCounted(t *testing.T) {
	f := onFakeClock(t)
	must(f.Submit(hang))
	must(f.Submit(f.taking(59 * time.Second)))
	f.clock.Advance(time.Minute)
	assert.Empty(t, f.log.String())
	f.clock.Advance(time.Hour)
	assert.Equal(t, 1, strings.Count(f.log.String(), "still running"))
	assert.Contains(t, f.log.String(), "executor_test.hang")
	assert.Equal(t, 1, f.Stats().Stuck)
	f.clock.Advance(24 * time.Hour)
	assert.Zero(t, f.Stats().Stuck)
}

func TestAFullPoolIsLoggedEverLessOften(t *testing.T) {
	f := onFakeClock(t, executor.WithWorkers(2))
	lines := func() int { return strings.Count(f.log.String(), "every worker is busy") }
	must(f.Submit(hang))
	must(f.Submit(hang))
	f.clock.Advance(time.Hour)
	assert.Zero(t, lines(), "nothing waits")
	must(f.Schedule(time.Minute, nothing))
	f.clock.Advance(2*time.Minute - 1)
	assert.False(t, f.Stats().Stalled)
	f.clock.Advance(1)
	assert.True(t, f.Stats().Stalled)
	assert.Regexp(t, `every worker is busy.* workers=2 waited=1m0s task=\S+executor_test.hang runs=2`, f.log.String())
	f.clock.Advance(24 * time.Hour)
	assert.Equal(t, 11, lines())
	assert.False(t, f.Stats().Stalled)
}
