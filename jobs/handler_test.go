package jobs_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/executor"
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

func TestAHandlerThatIgnoresItsTimeoutIsShownAsStuck(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		var log bytes.Buffer
		r.restart(jobs.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		r.handle("deaf", func(ctx context.Context, _ jobs.Run) error {
			return executor.Sleep(context.WithoutCancel(ctx), time.Hour)
		})
		r.put(jobs.Job{Name: "timed", Handler: "deaf", Timeout: jobs.Duration(time.Second)}, job("canceled", "deaf"))
		timed, canceled := r.runNow("timed").ID, r.runNow("canceled").ID
		r.clock.Advance(10 * time.Second)
		assert.False(t, r.getRun(timed).Stuck)
		require.NoError(t, r.Cancel(ctx, canceled))
		r.clock.Advance(10 * time.Second)
		assert.True(t, r.getRun(timed).Stuck)
		assert.True(t, r.getRun(canceled).Stuck)
		backlogs, err := r.Backlogs(ctx)
		require.NoError(t, err)
		assert.Equal(t, []jobs.Backlog{{Handler: "deaf", Stuck: 2}}, backlogs)

		r.clock.Advance(time.Hour)
		assert.False(t, r.getRun(timed).Stuck)
		r.stop()
		assert.Equal(t, 1, strings.Count(log.String(), `stuck until it returns" job=timed`))
	})
}
