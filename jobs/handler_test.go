package jobs_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/jobs"
)

func TestAnyHandlerCanPostpone(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.restart(jobs.WithErrorHandler(func(f errorhandling.Failure) { assert.Fail(t, "reported", f.Err) }))
		r.handle("limited", func(context.Context, jobs.Run) error {
			if r.clock.Since(start) < 25*time.Minute {
				return fmt.Errorf("rate limit: %w", jobs.Postpone(10*time.Minute))
			}
			return nil
		})
		r.put(job("sync", "limited"))
		id := r.runNow("sync").ID
		assert.Equal(t, start.Add(10*time.Minute), r.getRun(id).RetryAt)
		r.clock.Advance(time.Hour)
		assert.Equal(t, []int{1, 1, 1, 1}, each(r.called(), func(run jobs.Run) int { return run.Attempt }))
		assert.Equal(t, jobs.Succeeded, r.getRun(id).State)
		assert.Equal(t, start.Add(30*time.Minute), r.getRun(id).Ended)
	})
}

func TestSkippedEventsHaveTheFacadesReasons(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		reasons := make(chan error, 10)
		r.restart(jobs.WithListener(func(e facade.Event) {
			if e.Kind == facade.Skipped {
				reasons <- e.Err
			}
		}))
		r.put(jobs.Job{Name: "slow", Handler: "sleep", Params: "1m", Overlap: jobs.SkipOverlap, Children: []string{"paused"}},
			jobs.Job{Name: "paused", Handler: "ok", Paused: true})
		r.runNow("slow")
		r.runNow("slow")
		r.clock.Advance(time.Minute)
		require.Len(t, reasons, 2)
		assert.ErrorIs(t, <-reasons, facade.ErrOverlap)
		assert.ErrorIs(t, <-reasons, facade.ErrPaused)
	})
}
