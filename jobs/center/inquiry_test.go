package center_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/xxltest"
	"github.com/punctual/punctual/jobs/xxl"
)

func TestDeadWorkerGetsNoWorkAndItsRunIsRetried(t *testing.T) {
	t.Parallel()
	for name, die := range map[string]func(*javaWorker){
		"gone": func(w *javaWorker) { w.kill() },
		"hung": func(w *javaWorker) { w.on("beat", hang); w.on("run", hang); w.on("idleBeat", hang) },
	} {
		withRig(t, func(r *rig) {
			a, b := r.startJava("a:1"), r.startJava("b:1")
			job := jobs.Job{Routing: jobs.RouteFirst, Attempts: 2, Timeout: jobs.Duration(25 * time.Second)}
			r.put(job)
			job.Name, job.AtMostOnce = "once", true
			r.put(job)
			r.put(jobs.Job{Name: "later", Routing: jobs.RouteFirst})
			retried, once := r.fire("job"), r.fire("once")
			die(a)
			r.pass(8 * time.Second)
			assert.Equal(r, "b", r.route("later", 1), name)
			r.requireRun(once, jobs.Running, "")

			r.pass(37 * time.Second)
			r.requireRun(once, jobs.Failed, "lost by worker http://a:1/: it stopped answering")
			assert.Equal(r, "http://b:1/", r.run(retried).Worker, name)
			assert.Len(r, b.offered(), 2, name)
		})
	}
}

func TestBriefOutageLosesNothing(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		a := r.startJava("a:1")
		r.put(jobs.Job{})
		id := r.fire("job")
		a.kill()
		r.pass(7 * time.Second)
		r.network.Serve("a:1", a)
		r.pass(30 * time.Second)
		r.requireRun(id, jobs.Running, "")
	})
}

func TestJavaWorkerRestartsOnTheSameAddress(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		a := r.startJava("a:1")
		r.put(jobs.Job{})
		id := r.fire("job")
		r.pass(time.Second)
		a.kill()
		r.startJava("a:1")
		r.pass(time.Minute)
		r.requireRun(id, jobs.Failed, "it restarted")
	})
}

func TestJavaWorkerGetsTimeToRetryItsCallback(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		a := r.startJava("a:1")
		r.put(jobs.Job{Overlap: jobs.AllowOverlap})
		reported, never := r.fire("job"), r.fire("job")
		a.with(func() { clear(a.busy) })
		r.pass(35 * time.Second)
		r.report(token, reported, 200, "")
		r.requireRun(reported, jobs.Succeeded, "")
		r.pass(25 * time.Second)
		r.requireRun(never, jobs.Failed, "lost by worker")
	})
}

func TestRunThatReachesAJavaWorkerLateIsNotLost(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		a := r.startJava("a:1")
		r.put(jobs.Job{})
		id := r.fire("job")
		jobID := a.offered()[0].JobID
		a.with(func() { a.busy[jobID] = false })
		r.pass(15 * time.Second)
		a.with(func() { a.busy[jobID] = true })
		r.pass(time.Minute)
		r.requireRun(id, jobs.Running, "")
	})
}

func TestResultThatWasNotStoredIsWaitedFor(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		a := r.startJava("a:1")
		r.put(jobs.Job{})
		id := r.fire("job")
		a.with(func() { clear(a.busy) })
		tooSlow := http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			ctx, cancel := context.WithCancel(request.Context())
			cancel()
			r.mux.ServeHTTP(w, request.WithContext(ctx))
		})
		for range 3 {
			reply := xxltest.Post(r.T, tooSlow, "/api/callback", token, fmt.Sprintf(`[{"logId":%d,"handleCode":200}]`, id))
			require.Equal(r, 500, reply.Code)
			r.pass(30 * time.Second)
		}
		r.report(token, id, 200, "")
		r.requireRun(id, jobs.Succeeded, "")
	})
}

func TestGoWorkerRestartsWithoutItsJournal(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		before := r.startJava("a:1")
		r.put(jobs.Job{Overlap: jobs.AllowOverlap})
		lost := r.fire("job")
		before.kill()
		r.startGoWorker("a:1", workFor(time.Hour))
		held := r.fire("job") // so the job is never idle
		r.pass(11 * time.Second)
		assert.Equal(r, 2, r.requireRun(lost, jobs.Running, "").Attempt)
		r.requireRun(held, jobs.Running, "")
	})
}

func TestDeregisteredWorkerKeepsItsRunsAcrossACentersRestart(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		a := r.startJava("a:1")
		r.put(jobs.Job{Attempts: 2})
		id := r.fire("job")
		r.pass(time.Second)
		require.Equal(r, 200, r.post("/api/registryRemove", token, registration(app, "a:1")).Code)
		r.stop()
		r.node = r.startCenter("center:1")
		r.pass(2 * time.Minute)
		r.requireRun(id, jobs.Running, "")
		assert.Len(r, a.offered(), 1)
	})
}

func TestAtMostOnceRunIsNotRetriedAfterItsWorkerStops(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		stop := r.startGoWorker("a:1", workFor(time.Hour))
		r.put(jobs.Job{})
		r.put(jobs.Job{Name: "once", Attempts: 2, AtMostOnce: true})
		retried, once := r.fire("job"), r.fire("once")
		stop()
		r.startGoWorker("b:1", workFor(0))
		r.pass(time.Second)
		assert.Equal(r, 2, r.requireRun(retried, jobs.Succeeded, "").Attempt)
		r.requireRun(once, jobs.Failed, "the worker stopped")
	})
}

func TestGoWorkerOutlastsItsCenter(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		r.startGoWorker("a:1", func(context.Context, xxl.Run) error { time.Sleep(time.Second); return nil })
		r.put(jobs.Job{})
		id := r.fire("job")
		r.stop()
		r.pass(time.Hour)
		r.node = r.startCenter("center:2")
		r.pass(2 * time.Second)
		r.requireRun(id, jobs.Succeeded, "")
	})
}
