package xxl_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs/internal/wire"
	"github.com/punctual/punctual/jobs/xxl"
)

func TestStopDrains(t *testing.T) {
	withRig(t, func(r *rig) {
		r.run(1, "sleep", "10000")
		r.run(2, "sleep", "10000")
		r.run(3, "sleep", "60000")
		go func() { _ = r.stop() }()
		assert.Contains(r, r.center.registrations()[1], "registryRemove")
		assert.ErrorContains(r, r.send(request(4, "quiet", "")), "stopping")
		pulse, err := r.client.Beat(r.Context())
		assert.NoError(r, err, "a draining worker is alive")
		assert.True(r, pulse.Stopping)
		assert.ErrorContains(r, r.stop(), "canceled 1 runs")
		assert.Equal(r, []string{"1 200 slept", "2 200 slept", "3 500 the worker stopped"}, r.center.outcomes())
	})
}

// handleDeaf adds a handler that ignores its context, and succeeds after d.
func (r *rig) handleDeaf(d time.Duration) {
	r.worker.Handle("deaf", func(context.Context, xxl.Run) error { time.Sleep(d); return nil })
}

func TestRunLastsUntilItsHandlerReturns(t *testing.T) {
	withRig(t, func(r *rig) {
		r.handleDeaf(time.Minute)
		stuck := request(1, "deaf", "")
		stuck.TimeoutSeconds = 2
		require.NoError(r, r.send(stuck))
		r.run(2, "quiet", "")
		time.Sleep(30 * time.Second)
		assert.Empty(r, r.center.outcomes())
		pulse, err := r.client.Beat(r.Context())
		require.NoError(r, err)
		assert.Equal(r, []wire.AttemptKey{{AttemptID: 1}}, pulse.Stuck)
		page, err := r.client.Log(r.Context(), wire.AttemptKey{AttemptID: 1}, 1)
		require.NoError(r, err)
		assert.Contains(r, page.Text, "stuck")

		time.Sleep(30 * time.Second)
		assert.Equal(r, []string{"1 502 timed out", "2 200 "}, r.center.outcomes())
	})
}

func TestHandlerThatOutlastsTheStopIsNotReportedAsStopped(t *testing.T) {
	withRig(t, func(r *rig) {
		r.handleDeaf(time.Minute)
		r.run(1, "deaf", "")
		r.run(2, "quiet", "")
		assert.ErrorContains(r, r.stop(), "not all have returned")
		require.Equal(r, []string{"2 500 the worker stopped before it started"}, r.center.outcomes())
		assert.True(r, r.center.received()[0].Unstarted)

		before := len(r.center.registrations())
		time.Sleep(time.Minute)
		assert.Contains(r, r.center.registrations()[before], wire.PathDraining)
		assert.Equal(r, wire.ReasonMayHaveFinished, r.center.received()[1].Reason)
		assert.Contains(r, r.center.received()[1].Message, "may have finished")

		r.start() // the folder is free again
		r.run(3, "quiet", "")
	})
}
