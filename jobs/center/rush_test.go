package center_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/xxl"
)

// The claim of so many begins 12 ms before they are due.
const rushJobs = 200

func (r *rig) putRush(due time.Time) {
	list := make([]jobs.Job, rushJobs)
	for i := range list {
		list[i] = jobs.Job{Name: fmt.Sprint(i), App: app, Handler: "work", Triggers: []jobs.Trigger{jobs.At(due)}}
	}
	require.NoError(r, r.scheduler.Put(r.ctx, list...))
}

func TestNothingOfARushShowsBeforeItsTime(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		due := time.Now().Add(2 * time.Second)
		var onTime atomic.Int32
		r.startGoWorker("a:1", func(context.Context, xxl.Run) error {
			if late := time.Since(due); late >= 0 && late < 10*time.Millisecond {
				onTime.Add(1)
			}
			return nil
		})
		r.putRush(due)
		time.Sleep(time.Until(due) - 20*time.Millisecond)
		require.NoError(r, r.scheduler.Pause(r.ctx, "0"))
		time.Sleep(time.Until(due) - time.Millisecond)
		assert.Empty(r, r.runsIn(jobs.Running))

		require.NoError(r, r.scheduler.Pause(r.ctx, "1"))
		assert.False(r, time.Now().Before(due), "a pause that is too late returns only after the start")
		r.pass(time.Second)
		assert.EqualValues(r, rushJobs-1, onTime.Load())
	})
}

func TestRunThatEndsJustBeforeARushIsNoOverlap(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		due := time.Now().Add(2 * time.Second)
		r.startGoWorker("a:1", func(context.Context, xxl.Run) error {
			time.Sleep(time.Until(due) - 5*time.Millisecond)
			return nil
		})
		r.put(jobs.Job{Overlap: jobs.SkipOverlap, Triggers: []jobs.Trigger{jobs.At(due)}})
		r.fire("job")
		r.putRush(due)
		r.pass(3 * time.Second)
		assert.Len(r, r.runsIn(jobs.Succeeded), rushJobs+2)
	})
}
