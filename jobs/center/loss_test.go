package center_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/remote"
	"github.com/punctual/punctual/jobs/xxl"
)

func TestRunOutlastsACenterThatNeverSentIt(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		r.startGoWorker("a:1", workFor(0))
		remote.For(r.scheduler).Handle(func(ctx context.Context, d *remote.Dispatch) error {
			if d.Placed != nil {
				return nil
			}
			_, err := d.HandOff(ctx, "http://a:1/")
			return err
		})
		r.put(jobs.Job{})
		id := r.fire("job")
		r.stop()
		r.node = r.startCenter("center:1")
		r.pass(11 * time.Second)
		assert.Equal(r, 2, r.requireRun(id, jobs.Succeeded, "").Attempt)
	})
}

func TestRunWaitsForItsOnlyWorkerToRestart(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]func(*javaWorker){
		"gone":     func(w *javaWorker) { w.kill() },
		"stopping": func(w *javaWorker) { w.on("run", refuse("the worker is stopping")) },
	} {
		withRig(t, func(r *rig) {
			a := r.startJava("a:1")
			r.put(jobs.Job{})
			r.pass(time.Second / 2)
			leave(a)
			r.pass(0)
			id := r.fire("job")
			r.pass(2 * time.Second)
			a.kill()
			r.startGoWorker("a:1", workFor(0))
			r.pass(3 * time.Second)
			assert.Equal(r, jobs.Succeeded, r.run(id).State, name)
		})
	}
}

func TestRunWaitsForHeartbeatsAfterALongOutage(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		a := r.startJava("a:1")
		r.put(jobs.Job{Triggers: []jobs.Trigger{jobs.Every(time.Hour)}})
		r.report(token, r.fire("job"), 200, "")
		r.stop()
		r.pass(90 * time.Minute)
		r.node = r.startCenter("center:1")
		r.pass(30 * time.Second)
		r.register(app, "a:1")
		r.pass(time.Second)
		require.Len(r, a.offered(), 2)
	})
}

func TestHandlersWordingDecidesNothing(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		r.startGoWorker("a:1", func(_ context.Context, run xxl.Run) error { return errors.New(run.Params) })
		for _, text := range []string{"the worker stopped answering", "replaced by a newer run of the import"} {
			r.put(jobs.Job{Params: text})
			id := r.fire("job")
			r.pass(time.Second)
			assert.Equal(r, 1, r.requireRun(id, jobs.Failed, text).Attempt)
		}
	})
}

func TestStopLeavesAWaitingRunInTheStore(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		r.put(jobs.Job{})
		id, began := r.fire("job"), time.Now()
		r.stop()
		assert.Less(r, time.Since(began), time.Second)
		r.node = r.startCenter("center:1")
		r.startGoWorker("a:1", workFor(0))
		r.pass(time.Second)
		assert.Equal(r, 1, r.requireRun(id, jobs.Succeeded, "").Attempt)
	})
}
