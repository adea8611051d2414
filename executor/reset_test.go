package executor_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/timeutil"
)

func TestResetMovesOnlyAPendingOneShot(t *testing.T) {
	f := onFakeClock(t)
	later, sooner := must(f.Schedule(10*time.Second, f.taking(time.Minute))), must(f.Schedule(time.Hour, f.taking()))
	canceled := must(f.Schedule(time.Hour, f.taking()))
	canceled.Cancel()
	f.clock.Advance(5 * time.Second)
	assert.True(t, later.Reset(10*time.Second))
	assert.True(t, sooner.Reset(-time.Second))
	assert.Equal(t, start.Add(15*time.Second), later.Next())
	f.clock.Advance(20 * time.Second)
	assert.Equal(t, seconds(5, 15), f.began.all())

	kept := must(f.Schedule(time.Hour, nothing))
	for name, future := range map[string]*executor.Future{
		"running": later, "finished": sooner, "canceled": canceled,
		"fixed rate":  must(f.ScheduleAtFixedRate(time.Hour, time.Hour, nothing)),
		"fixed delay": must(f.ScheduleWithFixedDelay(time.Hour, time.Hour, nothing)),
		"rule":        must(f.ScheduleRule(timeutil.Hourly(), nothing)),
	} {
		next := future.Next()
		assert.False(t, future.Reset(time.Second), name)
		assert.Equal(t, next, future.Next(), name)
	}
	f.Stop()
	assert.False(t, kept.Reset(time.Second))
}

func TestResetMakesADelayOfADate(t *testing.T) {
	f := onFakeClock(t)
	var planned time.Time
	future := must(f.ScheduleAt(start.Add(time.Hour), func(ctx context.Context) error { planned = executor.Planned(ctx); return nil }))
	require.True(t, future.Reset(time.Minute))
	f.clock.Jump(2 * time.Hour)
	assert.Equal(t, start.Add(121*time.Minute), future.Next())
	f.clock.Advance(time.Minute)
	assert.Equal(t, start.Add(121*time.Minute), planned)
}

func TestResetAllocatesNothing(t *testing.T) {
	f := onSystemClock(t)
	future := must(f.Schedule(time.Hour, nothing))
	assert.Zero(t, testing.AllocsPerRun(1000, func() { future.Reset(time.Hour) }))
}

func TestWhenResetSaysTrueTheTaskWaits(t *testing.T) {
	f := onSystemClock(t)
	var resetters sync.WaitGroup
	for g := range time.Duration(20) {
		resetters.Go(func() {
			for i := range time.Duration(30) {
				ran := make(chan time.Time, 1)
				future := must(f.Schedule(g*200*time.Microsecond, func(context.Context) error { ran <- time.Now(); return nil }))
				time.Sleep(g * 200 * time.Microsecond * (i % 3) / 2)
				notBefore := time.Now().Add(3 * time.Millisecond)
				moved := future.Reset(3 * time.Millisecond)
				assert.False(t, (<-ran).Before(notBefore) && moved)
			}
		})
	}
	resetters.Wait()
}
