package executor_test

import (
	"context"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/punctual/punctual/executor"
)

func sleeping(d time.Duration) executor.Task {
	return func(ctx context.Context) error { return executor.Sleep(ctx, d) }
}

func TestTheDefaultPoolGrowsBehindBlockedTasksAndShrinks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := onSystemClock(t, nil, executor.WithWorkers(0), executor.WithClock(nil))
		assert.Zero(t, f.Stats())
		const n = 2000
		for range n {
			must(f.Schedule(time.Second, sleeping(time.Minute)))
		}
		synctest.Wait()
		assert.Equal(t, executor.Stats{Pending: n}, f.Stats(), "a pending task has no goroutine")

		began := time.Now()
		assert.NoError(t, must(f.Schedule(2*time.Second, nothing)).Wait(t.Context()))
		assert.Equal(t, 2*time.Second, time.Since(began))
		assert.Equal(t, n, f.Stats().Running)

		time.Sleep(time.Minute)
		assert.Equal(t, executor.Stats{Workers: runtime.GOMAXPROCS(0), Completed: n + 1}, f.Stats())
	})
}

func TestAFixedPoolRunsEverythingHoweverLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := onSystemClock(t, executor.WithWorkers(4))
		for range 1000 {
			must(f.Schedule(time.Second, sleeping(10*time.Millisecond)))
		}
		time.Sleep(time.Second + 5*time.Millisecond)
		assert.Equal(t, executor.Stats{Pending: 996, Running: 4, Workers: 4}, f.Stats())
		time.Sleep(2500 * time.Millisecond)
		assert.Equal(t, executor.Stats{Workers: 4, Completed: 1000}, f.Stats())
	})
}

func TestResizing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := onSystemClock(t, executor.WithWorkers(1))
		for range 10 {
			must(f.Submit(sleeping(time.Minute)))
		}
		runningAfter := func(workers int, wait time.Duration) int {
			f.SetWorkers(workers)
			time.Sleep(wait)
			synctest.Wait()
			return f.Stats().Running
		}
		assert.Equal(t, 4, runningAfter(4, 0))
		assert.Equal(t, 4, runningAfter(2, 0), "shrinking interrupts no run")
		assert.Equal(t, 2, runningAfter(2, time.Minute))
		assert.Equal(t, 6, runningAfter(0, 0))
		assert.Equal(t, 0, runningAfter(1, time.Minute))
		assert.Equal(t, executor.Stats{Workers: 1, Completed: 10}, f.Stats())
	})
}
