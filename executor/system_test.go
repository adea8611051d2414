package executor_test

import (
	"context"
	"os"
	"runtime"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/executor"
)

// steppingClock is the real clock with a wall time that can be stepped unannounced.
type steppingClock struct {
	clockwork.Clock
	step atomic.Int64
}

func (c *steppingClock) Now() time.Time {
	step := c.step.Load()
	now := time.Now().Add(time.Duration(step))
	// Package time has no way to move the wall reading alone.
	(*struct{ wall, monotonic int64 })(unsafe.Pointer(&now)).monotonic -= step
	return now
}

func TestAnUnannouncedStepIsNoticed(t *testing.T) {
	clock := &steppingClock{Clock: clockwork.NewRealClock()}
	f := onSystemClock(t, executor.WithClock(clock))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()

	dated, delayed := must(f.ScheduleAt(clock.Now().Add(time.Hour), nothing)), must(f.Schedule(time.Hour, nothing))
	clock.step.Store(int64(2 * time.Hour))
	require.NoError(t, dated.Wait(ctx))
	assert.False(t, isDone(delayed.Done()))

	for lead := 20 * time.Millisecond; ; lead *= 2 { // until the step comes before the task is due
		at, ran := clock.Now().Add(lead).Round(0), make(chan time.Time, 1)
		must(f.ScheduleAt(at, func(context.Context) error { ran <- clock.Now(); return nil }))
		clock.step.Add(-int64(50 * time.Millisecond))
		if clock.Now().Add(50 * time.Millisecond).Before(at) {
			assert.False(t, (<-ran).Before(at), "early")
			return
		}
	}
}

func TestShutdownReleasesDescriptors(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a descriptor to release")
	}
	use := func() int {
		e := executor.New()
		require.NoError(t, must(e.Schedule(time.Millisecond, nothing)).Wait(t.Context()))
		require.NoError(t, e.Shutdown(t.Context()))
		defer runtime.KeepAlive(e)
		return len(must(os.ReadDir("/proc/self/fd")))
	}
	first := use()
	for range 20 {
		assert.LessOrEqual(t, use(), first)
	}
}

// wakeCounter is the real clock, counting how often its timers fire.
type wakeCounter struct {
	clockwork.Clock
	wakes atomic.Int32
}

func (c *wakeCounter) AfterFunc(d time.Duration, f func()) clockwork.Timer {
	return c.Clock.AfterFunc(d, func() { c.wakes.Add(1); f() })
}

func TestAnIdleExecutorWakesAtMostOnceASecond(t *testing.T) {
	clock, began := &wakeCounter{Clock: clockwork.NewRealClock()}, time.Now()
	f := onSystemClock(t, executor.WithClock(clock))
	must(f.ScheduleAt(began.Add(time.Hour), nothing))
	require.NoError(t, must(f.Schedule(1100*time.Millisecond, nothing)).Wait(t.Context()))
	assert.LessOrEqual(t, clock.wakes.Load(), 1+int32(time.Since(began)/time.Second))
}
