package executor_test

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/executor"
)

var misdeeds = map[string]executor.Task{
	"error":      func(context.Context) error { return errBoom },
	"panic":      func(context.Context) error { panic(errBoom) },
	"panic(nil)": func(context.Context) error { panic(nil) },
	"Goexit":     func(context.Context) error { runtime.Goexit(); return nil },
}

func TestNoFailureCostsAWorkerOrEndsASeries(t *testing.T) {
	for name, misdeed := range misdeeds {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := onSystemClock(t, executor.WithWorkers(1))
				var runs, others atomic.Int32
				must(f.ScheduleAtFixedRate(time.Second, time.Second, func(ctx context.Context) error {
					if runs.Add(1) <= 2 {
						return misdeed(ctx)
					}
					return nil
				}))
				must(f.ScheduleWithFixedDelay(time.Second, time.Second, func(context.Context) error { others.Add(1); return nil }))
				oneShot := must(f.Submit(misdeed))
				time.Sleep(5 * time.Second)
				synctest.Wait()

				assert.EqualValues(t, 5, runs.Load())
				assert.EqualValues(t, 5, others.Load())
				require.Len(t, f.failures.all(), 3)
				require.Error(t, oneShot.Wait(t.Context()))
				assert.Equal(t, f.failures.all()[0].Err, oneShot.Wait(t.Context()))
				assert.Equal(t, executor.Stats{Pending: 2, Workers: 1, Completed: 11, Failed: 3}, f.Stats())
			})
		})
	}
}

func TestAHandlerThatMisbehavesIsSurvived(t *testing.T) {
	for _, name := range []string{"panic", "Goexit"} {
		f := onFakeClock(t, executor.WithErrorHandler(func(errorhandling.Failure) { _ = misdeeds[name](t.Context()) }))
		must(f.ScheduleWithFixedDelay(0, time.Second, misdeeds["error"]))
		oneShot := must(f.Submit(misdeeds["Goexit"]))
		f.clock.Advance(2 * time.Second)
		assert.EqualValues(t, 4, f.Stats().Failed, name)
		assert.ErrorIs(t, oneShot.Wait(t.Context()), errorhandling.ErrGoexit)
		assert.Contains(t, f.log.String(), "error handler failed")
	}
}

func explode(context.Context) error        { panic("no luck") }
func compute(context.Context) (int, error) { return 1, errBoom }

func TestTheDefaultHandlerLogsNamePlannedTimeErrorAndStack(t *testing.T) {
	f := onFakeClock(t, executor.WithErrorHandler(nil))
	must(f.Schedule(time.Second, explode))
	result := must(executor.Call(f.ScheduledExecutor, 0, compute))
	f.clock.Advance(time.Second)
	for _, want := range []string{
		"executor_test.explode planned=2020-01-01T12:00:01", "panic: no luck", "failure_test.go", "executor_test.compute planned",
	} {
		assert.Contains(t, f.log.String(), want)
	}
	value, err := result.Get(t.Context())
	assert.ErrorIs(t, err, errBoom)
	assert.Zero(t, value)
}
