package facade_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

func TestEachAddOfOneNameToAFullQueueIsRefused(t *testing.T) {
	e := executor.New(executor.WithCapacity(1))
	must(e.Schedule(time.Hour, nothing))
	s := facade.New(facade.WithExecutor(e))
	var adders sync.WaitGroup
	for range 2 {
		adders.Go(func() {
			for range 2000 {
				if _, err := s.AddEvery(sec, nothing, facade.Name("a")); !assert.ErrorIs(t, err, executor.ErrRejected) {
					return
				}
			}
		})
	}
	adders.Wait()
	assert.NoError(t, e.Shutdown(t.Context()))
}

func TestAddsOfOneNameThatWaitForRoomGetOneTask(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := executor.New(executor.WithCapacity(1), executor.WithRejectionPolicy(executor.Block))
		defer e.Stop()
		must(e.Schedule(sec, nothing))
		s, handles := facade.New(facade.WithExecutor(e)), make(chan *facade.Handle)
		for range 2 {
			go func() { handles <- must(s.AddEvery(time.Hour, nothing, facade.Name("a"))) }()
		}
		assert.Same(t, <-handles, <-handles)
	})
}

func TestARunIsNotCanceledForAReplacementThatCannotStart(t *testing.T) {
	for _, end := range []func(*fixture, *facade.Handle){
		func(_ *fixture, h *facade.Handle) { h.Cancel() },
		func(f *fixture, _ *facade.Handle) { f.Stop() },
	} {
		f := setup(t)
		h := must(f.AddEvery(10*sec, f.taking(time.Minute), facade.ReplaceOverlap()))
		f.clock.Advance(11 * sec)
		h.Pause()
		f.clock.Advance(15 * sec)
		end(f, h)
		h.Resume()
		f.clock.Advance(time.Hour)
		assert.Equal(t, time.Minute, h.Info().LastDuration)
		assert.NoError(t, h.Info().LastError)
	}
}

func TestSyncDiscardsNothingAndCountsTheRoomThatItFrees(t *testing.T) {
	clock := fakeclock.New(start)
	e := executor.New(executor.WithClock(clock), executor.WithCapacity(2), executor.WithRejectionPolicy(executor.DiscardOldest),
		executor.WithErrorHandler(func(failure errorhandling.Failure) { assert.NoError(t, failure.Err) }))
	defer e.Stop()
	f := setupOn(t, clock, facade.WithExecutor(e))
	a, b, c := spec("a", "@every 1s", nothing), spec("b", "@every 2s", nothing), spec("c", "@every 3s", nothing)
	assert.ErrorIs(t, f.Sync("file", a, b, c), executor.ErrRejected)
	assert.Empty(t, f.Tasks())
	require.NoError(t, f.Sync("file", a, b))
	require.NoError(t, f.Sync("file", a, c))
	assert.Equal(t, []string{"a", "c"}, namesOf(f.Tasks()))
}

func TestATaskThatWaitsForAnOlderRunIsDoneOnceItEnds(t *testing.T) {
	f := setup(t)
	add := func() *facade.Handle { return must(f.AddEvery(sec, f.taking(time.Hour), facade.Name("a"))) }
	first := add()
	f.clock.Advance(sec)
	first.Cancel()
	canceled := add()
	assert.True(t, canceled.Cancel())
	assert.True(t, isDone(canceled.Done()))
	stopped := add()
	f.Stop()
	assert.True(t, isDone(stopped.Done()))
	assert.False(t, isDone(first.Done()))
}

func TestTheLastEditIsSavedThoughAnEarlierSaveFailed(t *testing.T) {
	for name, c := range map[string]struct {
		after time.Duration
		edits []string
		saved []string
	}{
		"during the backoff":      {10 * sec, []string{"new"}, []string{"old", "new"}},
		"during the failing save": {3 * sec, []string{"new"}, []string{"old", "new"}},
		"with no further edit":    {10 * sec, nil, []string{"old", "old"}},
	} {
		f := setup(t)
		var saved []string
		edit := func(text string) {
			must(f.AddDelay(2*sec, func(ctx context.Context) error {
				if saved = append(saved, text); len(saved) > 1 {
					return nil
				}
				_ = executor.Sleep(ctx, 5*sec)
				return errBoom
			}, facade.Name("save"), facade.Tags("save"), facade.Retry(3, time.Minute)))
		}
		edit("old")
		f.clock.Advance(c.after)
		for _, text := range c.edits {
			edit(text)
		}
		require.NoError(t, f.Tagged("save").RunNow())
		f.Stop()
		f.clock.Advance(time.Hour)
		assert.Equal(t, c.saved, saved, name)
	}
}

func TestAddingARepeatingTaskAgainKeepsItsRetries(t *testing.T) {
	f := setup(t)
	opts := []facade.TaskOption{facade.Name("a"), facade.Retry(2, time.Minute)}
	h := must(f.AddEvery(time.Hour, f.failing(errBoom), opts...))
	f.clock.Advance(time.Hour + sec)
	must(f.AddEvery(time.Hour, f.taking(), opts...))
	f.clock.Advance(10 * time.Minute)
	assert.Equal(t, []float64{3600, 3600}, f.planned)
	assert.NoError(t, h.Info().LastError)
}

func TestImmediatelyAddsNoRunToAFirstTimeThatIsNow(t *testing.T) {
	f := setup(t)
	must(f.AddEverySecondAfter(0, 60, f.taking(), facade.Immediately(), facade.Jitter(30*sec)))
	f.clock.Advance(59 * sec)
	assert.Equal(t, []float64{0}, f.began)
}

func TestAClockStepDelaysNeitherARetryNorAPlannedTime(t *testing.T) {
	for _, step := range []time.Duration{-time.Hour, 59 * sec} {
		f := setup(t)
		h := must(f.AddCron("* * * * *", f.failing(errBoom), facade.AllowOverlap(), facade.Retry(2, 90*sec)))
		f.clock.Advance(61 * sec)
		f.clock.Jump(step)
		if step < 0 {
			f.clock.Advance(2 * time.Minute)
		}
		assert.Equal(t, 2, h.Info().Runs, step)
	}
}
