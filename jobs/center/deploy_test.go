package center_test

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/xxl"
)

func TestRollingDeployOfJavaWorkersStartsNoSecondCopy(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		takes     time.Duration
		successor string
	}{
		"short":                   {7 * time.Second, "b:1"},
		"long":                    {30 * time.Second, "b:1"},
		"same address":            {70 * time.Second, "a:1"},
		"a Go worker has it next": {30 * time.Second, ""},
	} {
		withRig(t, func(r *rig) {
			work := r.newTally()
			old := r.startExecutor("a:1", work.javaHandler)
			r.put(jobs.Job{Params: "deaf " + c.takes.String()})
			id := r.fire("job")
			go old.Terminate()
			r.pass(time.Second)
			if c.successor != "" {
				r.startExecutor(c.successor, work.javaHandler)
			} else {
				r.startGoWorker("a:1", work.goHandler)
			}
			r.pass(c.takes - 2*time.Second)
			if run := r.requireRun(id, jobs.Running, ""); c.takes > 20*time.Second {
				assert.Contains(r, run.Message, "waiting for a result from worker http://a:1/", name)
			}
			r.pass(3 * time.Second)
			assert.Equal(r, 1, r.requireRun(id, jobs.Failed, "[job running, killed]").Attempt, name)
			assert.Equal(r, totals{1, 1, 1}, work.totals(), name)
		})
	}
}

// A stopping Java worker reports at once that it has killed a handler with a timeout,
// which runs on for as long as the process does.
func TestJavaHandlerThatOutlivesItsKillKeepsItsPlace(t *testing.T) {
	t.Parallel()
	timeout := jobs.Duration(time.Hour)
	for name, meanwhile := range map[string]func(*rig){
		"nothing":              func(*rig) {},
		"the center restarts":  func(r *rig) { r.stop(); r.node = r.startCenter("center:1") },
		"the next run is due":  func(r *rig) { _, _ = r.scheduler.RunNow(r.ctx, "job") },
		"the address is taken": func(r *rig) { r.startGoWorker("a:1", workFor(0)) },
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(r *rig) {
				work := r.newTally()
				old := r.startExecutor("a:1", work.javaHandler)
				r.put(jobs.Job{Params: "deaf 90s", Timeout: timeout, Attempts: 2, Routing: jobs.RouteLast})
				id := r.fire("job")
				r.startExecutor("b:1", work.javaHandler)
				old.Terminate()
				meanwhile(r)
				r.pass(88 * time.Second)
				assert.Equal(r, 1, r.requireRun(id, jobs.Running, "waiting for worker http://a:1/ to end").Attempt)
				r.pass(15 * time.Second)
				attempts, err := r.scheduler.Attempts(r.ctx, id)
				require.NoError(r, err)
				assert.Equal(r, jobs.Failed, attempts[0].State)
				assert.Contains(r, attempts[0].Message, "[job running, killed]")
				assert.Equal(r, totals{2, 1, 1}, work.totals())
			})
		})
	}
}

func TestKillByAStopIsWaitedOutWheneverTheHandlerMayRunOn(t *testing.T) {
	t.Parallel()
	const killed = "web container destroy and kill the job. [job running, killed]"
	withRig(t, func(r *rig) {
		a := r.startJava("a:1")
		start := func(name string) int64 {
			r.put(jobs.Job{Name: name, Timeout: jobs.Duration(10 * time.Second)})
			return r.fire(name)
		}
		edited, unreported, canceled, foreign := start("edited"), start("unreported"), start("canceled"), start("foreign")
		r.put(jobs.Job{Name: "edited"})
		a.kill()
		r.post("/api/registryRemove", token, registration(app, "a:1"))
		r.report(token, edited, 500, killed)
		r.report(token, canceled, 500, killed)
		otherToken, err := r.center.RotateToken(r.ctx, "other")
		require.NoError(r, err)
		r.report(otherToken, foreign, 500, killed)

		r.pass(time.Minute)
		r.report(token, edited, 500, killed) // a repeat does not make the wait longer
		require.NoError(r, r.scheduler.Cancel(r.ctx, canceled))
		r.pass(29 * time.Second)
		r.requireRun(canceled, jobs.Canceled, "")
		r.requireRun(edited, jobs.Running, "to end")
		r.requireRun(unreported, jobs.Running, "waiting for a result")
		r.pass(10 * time.Second)
		r.requireRun(edited, jobs.Failed, killed)
		r.requireRun(unreported, jobs.Failed, "lost by worker")
		r.requireRun(foreign, jobs.Failed, "lost by worker")
	})
}

func TestAtMostOnceRunThatMayHaveFinishedInAStopIsNotRetried(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		work := r.newTally()
		r.put(jobs.Job{Params: "deaf 3s", Attempts: 2, AtMostOnce: true})
		java := r.startExecutor("a:1", work.javaHandler)
		onJava := r.fire("job")
		java.Terminate()
		stop := r.startGoWorker("b:1", work.goHandler)
		onGo := r.fire("job")
		stop()
		r.startGoWorker("c:1", work.goHandler)
		r.pass(10 * time.Second)
		r.requireRun(onJava, jobs.Failed, "killed")
		r.requireRun(onGo, jobs.Failed, "may have finished")
		assert.Equal(r, totals{2, 2, 1}, work.totals())
	})
}

func TestOnlyARunThatNeverLeftTheQueueStartsAgainForFree(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		work := r.newTally()
		old := r.startExecutor("a:1", work.javaHandler)
		r.put(jobs.Job{Params: "deaf 7s", Overlap: jobs.AllowOverlap, AtMostOnce: true})
		started, queued := r.fire("job"), r.fire("job")
		r.startExecutor("b:1", work.javaHandler)
		old.Terminate()
		r.pass(8 * time.Second)
		r.requireRun(started, jobs.Failed, "killed")
		r.requireRun(queued, jobs.Succeeded, "")
		assert.Equal(r, totals{2, 2, 1}, work.totals())
	})
}

func TestRunOfAWorkerThatIsAwayFailsAfterItsWait(t *testing.T) {
	t.Parallel()
	for wait, job := range map[time.Duration]jobs.Job{
		30 * time.Second: {},
		time.Minute:      {Timeout: jobs.Duration(time.Minute)},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, center.WithResultWait(30*time.Second))
			work := r.newTally()
			old := r.startExecutor("a:1", work.javaHandler)
			job.Params = "1h"
			r.put(job)
			id := r.fire("job")
			old.Kill()
			r.startExecutor("b:1", work.javaHandler)
			r.pass(wait)
			r.requireRun(id, jobs.Running, "waiting for a result")
			r.pass(20 * time.Second)
			r.requireRun(id, jobs.Failed, "lost by worker http://a:1/: it stopped answering")
			assert.Equal(r, 1, work.totals().begun)
		})
	}
}

func TestCancelEndsTheWaitForAResultButReplaceDoesNot(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		work := r.newTally()
		old := r.startExecutor("a:1", work.javaHandler)
		r.put(jobs.Job{Params: "1h"})
		r.put(jobs.Job{Name: "replacing", Params: "1h", Overlap: jobs.ReplaceOverlap})
		canceled, replaced := r.fire("job"), r.fire("replacing")
		old.Kill()
		r.startExecutor("b:1", work.javaHandler)
		require.NoError(r, r.scheduler.Cancel(r.ctx, canceled))
		r.fire("replacing")
		r.pass(25 * time.Second)
		r.requireRun(canceled, jobs.Canceled, "")
		r.requireRun(replaced, jobs.Running, "replaced")
	})
}

func TestRunWaitsForAWorker(t *testing.T) {
	t.Parallel()
	onBothKinds(t, func(r *rig, _ *tally, start func(string)) {
		r.put(jobs.Job{AtMostOnce: true})
		id := r.fire("job")
		r.pass(time.Minute)
		run := r.requireRun(id, jobs.Retrying, `waiting for a worker: no worker of app "demo-app" is registered`)
		assert.True(r, run.Unserved)
		assert.Zero(r, run.Started)

		start("a:1")
		r.pass(time.Second / 2)
		run = r.requireRun(id, jobs.Succeeded, "")
		assert.Equal(r, 1, run.Attempt)
		assert.Greater(r, run.Started.Sub(run.Planned), time.Minute)
	})
}

func TestWaitForAWorkerEndsAndOutlastsTheCenter(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		r.put(jobs.Job{})
		id := r.fire("job")
		r.stop()
		r.pass(center.DefaultWorkerWait - 5*time.Second)
		r.node = r.startCenter("center:1")
		r.pass(4 * time.Second)
		r.requireRun(id, jobs.Retrying, "waiting for a worker")
		r.pass(2 * time.Second)
		assert.False(r, r.requireRun(id, jobs.Failed, "gave up waiting after 10m").Unserved)
	})
}

func TestRunWaitsForAsLongAsItsOnlyWorkerDrains(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, center.WithWorkerWait(10*time.Second))
		work := r.newTally()
		stop := r.startGoWorker("a:1", work.goHandler)
		r.put(jobs.Job{Name: "long", Params: "deaf 70s"})
		r.put(jobs.Job{})
		r.fire("long")
		stop()
		id := r.fire("job")
		r.pass(70 * time.Second)
		r.requireRun(id, jobs.Retrying, "waiting for a worker")
		r.pass(time.Minute)
		r.requireRun(id, jobs.Failed, "gave up waiting")
	})
}

func TestLostRunOfABusyJobEnds(t *testing.T) {
	t.Parallel()
	for _, timeout := range []time.Duration{0, 5 * time.Second} {
		withRig(t, func(r *rig) {
			work := r.newTally()
			crashing := r.startExecutor("a:1", work.javaHandler)
			r.put(jobs.Job{Params: "4s", Overlap: jobs.AllowOverlap, Timeout: jobs.Duration(timeout)})
			lost := r.fire("job")
			crashing.Kill()
			r.startExecutor("a:1", work.javaHandler)
			var others []int64
			for range 40 { // faster than they end, so the queue only grows
				others = append(others, r.fire("job"))
				r.pass(3 * time.Second)
			}
			r.requireRun(lost, jobs.Failed, "lost by worker")
			r.pass(45 * time.Second)
			for _, id := range others {
				r.requireRun(id, jobs.Succeeded, "")
			}
		})
	}
}

func TestLostRunEndsByItsTimeoutIfTheWorkerIsNeverIdle(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		r.startJava("a:1")
		r.put(jobs.Job{Timeout: jobs.Duration(5 * time.Second)})
		id := r.fire("job")
		r.pass(70 * time.Second)
		r.requireRun(id, jobs.Failed, "lost by worker")
	})
}

// The protocol cannot tell that a Java handler has outlived its timeout. A Go
// worker can.
func TestHandlerThatIgnoresItsTimeout(t *testing.T) {
	t.Parallel()
	onBothKinds(t, func(r *rig, work *tally, start func(string)) {
		start("a:1")
		r.put(jobs.Job{Params: "deaf 20s", Timeout: jobs.Duration(3 * time.Second), Attempts: 3})
		id := r.fire("job")
		r.pass(15 * time.Second)
		if strings.HasSuffix(r.Name(), "Java") {
			assert.Equal(r, 3, work.totals().atOnce)
			return
		}
		assert.True(r, r.requireRun(id, jobs.Running, "").Stuck)
		r.pass(time.Minute)
		assert.False(r, r.requireRun(id, jobs.Failed, "timed out").Stuck)
		assert.Equal(r, totals{3, 3, 1}, work.totals())
	})
}

// mountGoWorker starts a worker on a server that the test can close by itself.
func (r *rig) mountGoWorker(address string, work xxl.Handler) (closePort, stop func()) {
	worker := r.newGoWorker(address, work)
	closePort, stop = r.network.Serve(address, worker), r.background(worker.Run)
	r.Cleanup(stop)
	r.pass(0)
	return closePort, stop
}

func TestGoWorkerWithAClosedPortIsNotTakenForDead(t *testing.T) {
	t.Parallel()
	for _, deregisters := range []bool{false, true} {
		withRig(t, func(r *rig) {
			work := r.newTally()
			closePort, stop := r.mountGoWorker("a:1", work.goHandler)
			r.put(jobs.Job{Params: "deaf 1m"})
			id := r.fire("job")
			r.startGoWorker("b:1", work.goHandler)
			closePort()
			if deregisters {
				stop()
			}
			r.pass(65 * time.Second)
			assert.False(r, r.run(id).State.Open())
			assert.Equal(r, totals{1, 1, 1}, work.totals())
		})
	}
}

func TestRunOfADeadGoWorkerStartsAgain(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		cutOff := r.network.Transport.Clone()
		var dead atomic.Bool
		cutOff.Proxy = func(*http.Request) (*url.URL, error) {
			if dead.Load() {
				return nil, errors.New("the process has ended")
			}
			return nil, nil
		}
		defer cutOff.CloseIdleConnections()
		r.workerTransport = cutOff
		closePort, _ := r.mountGoWorker("a:1", workFor(time.Hour))
		r.put(jobs.Job{Timeout: jobs.Duration(time.Second)})
		id := r.fire("job")
		dead.Store(true)
		closePort()
		r.workerTransport = r.network.Transport
		r.startGoWorker("b:1", func(context.Context, xxl.Run) error { return nil })
		r.pass(20 * time.Second)
		assert.Equal(r, 2, r.requireRun(id, jobs.Succeeded, "").Attempt)
	})
}
