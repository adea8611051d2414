package center_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/internal/xxltest"
)

// startElsewhere starts a center that finds every port closed, as on a machine
// with a loopback of its own.
func (r *rig) startElsewhere(opts ...center.Option) *node {
	r.nodeName = "elsewhere:1"
	return r.startCenter("elsewhere:1", append(opts, center.WithTransport(xxltest.NewNetwork(r.T).Transport))...)
}

func TestCenterOnAnotherMachineLeavesALoopbackWorkerAlone(t *testing.T) {
	t.Parallel()
	for _, address := range []string{"127.0.0.1:9", "localhost:9", "[::1]:9"} {
		withRig(t, func(r *rig) {
			work := r.newTally()
			r.startGoWorker(address, work.goHandler)
			r.put(jobs.Job{Params: "deaf 90s", Attempts: 3})
			first := r.fire("job")
			other := r.startElsewhere(center.WithResultWait(10 * time.Second))
			r.pass(95 * time.Second)
			assert.Equal(r, 1, r.requireRun(first, jobs.Succeeded, "").Attempt)
			assert.Equal(r, totals{1, 1, 1}, work.totals())

			second, err := other.scheduler.RunNowWith(r.ctx, "job", "deaf 1s")
			assert.NoError(r, err)
			r.pass(5 * time.Second)
			r.requireRun(second.ID, jobs.Succeeded, "")
		})
	}
}

func TestRunOnALoopbackWithNoCenterIsWaitedFor(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		r.startGoWorker("127.0.0.1:9", workFor(time.Hour))
		r.put(jobs.Job{})
		id := r.fire("job")
		other := r.startElsewhere(center.WithResultWait(time.Minute))
		r.stop()
		r.node = other
		r.pass(50 * time.Second)
		assert.Equal(r, 1, r.requireRun(id, jobs.Running, "loopback of another machine").Attempt)
		r.pass(time.Minute)
		r.requireRun(id, jobs.Failed, "no result came in time")
	})
}
