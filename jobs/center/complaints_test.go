package center_test

import (
	"fmt"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/logtest"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/internal/xxltest"
)

func withLog(t *testing.T, test func(r *rig, log *logtest.Buffer)) {
	synctest.Test(t, func(t *testing.T) {
		log := &logtest.Buffer{}
		test(newRig(t, center.WithLogger(slog.New(slog.NewTextHandler(log, nil)))), log)
	})
}

func TestWrongTokenIsLoggedAtABoundedRate(t *testing.T) {
	t.Parallel()
	withLog(t, func(r *rig, log *logtest.Buffer) {
		r.network.StartExecutor(xxltest.ExecutorConfig{Address: "a:1", Center: "center:1", Token: "mistyped"})
		r.pass(40 * time.Second)
		assert.Equal(r, 1, log.Count(`error="the access token is wrong" from="" app=demo-app`))
		assert.Zero(r, log.Count("mistyped"))
		assert.EqualValues(r, 2, r.center.RefusedCalls())

		for i := range 1000 {
			r.post("/api/registry", "mistyped", registration(fmt.Sprint("app", i), "a:1"))
		}
		r.pass(time.Second)
		assert.Equal(r, 20, log.Count("refused a worker's call"))
		r.pass(30 * time.Second)
		assert.Equal(r, 21, log.Count("refused a worker's call"))
	})
}

func TestAppWithNoWorkerLeftIsLoggedAndStillListed(t *testing.T) {
	t.Parallel()
	withLog(t, func(r *rig, log *logtest.Buffer) {
		executor := r.startExecutor("a:1", nil)
		r.pass(time.Second)
		executor.Terminate()
		assert.Equal(r, 1, log.Count(`msg="an app has no live worker left" app=demo-app`))
		assert.Equal(r, []center.App{{Name: app, Workers: []center.Worker{}}}, r.apps())

		r.put(jobs.Job{})
		r.enqueue(50)
		r.pass(time.Second)
		assert.Equal(r, 1, log.Count("runs wait for a worker"))
		r.stop()
		r.node = r.startCenter("center:1")
		require.Len(r, r.apps(), 1, "a job names it")
	})
}
