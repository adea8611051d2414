package facade_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
)

func TestAPlainOneShotCanBeAskedAndControlledAtAnyStage(t *testing.T) {
	f := setup(t)
	e := executor.New(executor.WithClock(f.clock))
	defer e.Stop()
	var failures int
	s := facade.New(facade.WithExecutor(e), facade.WithErrorHandler(func(errorhandling.Failure) { failures++ }))
	untouched, again := must(s.AddDelay(sec, f.taking(5*sec))), must(s.AddDelay(sec, f.taking(5*sec)))
	failed, held := must(s.AddDelay(sec, f.failing(errBoom))), must(s.AddDelay(20*sec, f.taking()))
	brief := must(s.AddDelay(0, f.taking(sec/2)))
	f.clock.Advance(2 * sec)
	assert.Equal(t, 1, s.Tasks()[0].Running)
	require.NoError(t, again.RunNow())
	f.clock.Advance(10 * sec)
	s.Pause()
	f.clock.Advance(time.Minute)

	assert.Equal(t, []float64{0, 1, 1, 1, 6}, f.began)
	info := untouched.Info()
	assert.Equal(t, []any{1, start.Add(sec), 5 * sec}, []any{info.Runs, info.LastRun, info.LastDuration})
	assert.Equal(t, 2, again.Info().Runs)
	assert.Equal(t, sec/2, brief.Info().LastDuration)
	assert.ErrorIs(t, failed.Wait(t.Context()), errBoom)
	assert.Equal(t, []int{1, 1}, []int{failures, failed.Info().Failures})
	s.Resume()
	assert.NoError(t, held.Wait(t.Context()))
}

func TestAPlainOneShotHasNoNextTimeDuringAPause(t *testing.T) {
	f := setup(t)
	at := start.Add(time.Minute)
	for _, h := range []*facade.Handle{must(f.AddDelay(time.Minute, nothing)), must(f.AddDelayTask(at, nothing))} {
		f.Pause()
		assert.Zero(t, h.Next())
		assert.Zero(t, h.Info().Next)
		f.Resume()
		assert.Equal(t, at, h.Next())
	}
}

func TestAPlainDateFollowsTheWallClockWhetherOrNotItIsLookedAt(t *testing.T) {
	f := setup(t)
	s := facade.New(facade.WithClock(f.clock))
	defer s.Stop()
	at := start.Add(time.Hour)
	untouched, resumed := must(s.AddDelayTask(at, f.taking(sec))), must(s.AddDelayTask(at, f.taking(sec)))
	resumed.Pause()
	resumed.Resume()
	f.clock.Jump(time.Hour + 5*sec)
	f.clock.Advance(time.Minute)
	assert.Equal(t, []float64{3600, 3600}, f.planned)
	for _, info := range []facade.Info{untouched.Info(), resumed.Info()} {
		assert.Equal(t, []any{1, at.Add(5 * sec)}, []any{info.Runs, info.LastRun})
	}
}
