package center_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/internal/wire"
	"github.com/punctual/punctual/jobs/xxl"
)

func TestTriggerReachesAGoWorker(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		got := make(chan xxl.Run, 1)
		r.startGoWorker("a:1", func(_ context.Context, run xxl.Run) error {
			run.SetMessage("12 rows")
			got <- run
			return nil
		})
		due := time.Now().Add(time.Second).Truncate(time.Second)
		r.put(jobs.Job{Params: "eu", Triggers: []jobs.Trigger{jobs.At(due)}})
		run := <-got
		assert.False(r, time.Now().Before(due))
		assert.Equal(r, "job eu 1 0/1", fmt.Sprintf("%s %s %d %d/%d", run.Job, run.Params, run.Attempt, run.Shard, run.Shards))
		assert.True(r, due.Equal(run.Planned))
		r.pass(0)
		assert.Equal(r, "http://a:1/", r.requireRun(run.ID, jobs.Succeeded, "12 rows").Worker)
	})
}

func TestResultMayComeEarlyTwiceOrElsewhere(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		other := r.startCenter("center:2")
		r.startJava("a:1").on("run", hang)
		r.put(jobs.Job{Attempts: 3})
		r.pass(time.Second) // until both centers know the worker
		id := r.fire("job")
		first := r.node
		r.node = other
		assert.Equal(r, 200, r.report(token, id, 200, "first").Code)
		r.node = first
		r.requireRun(id, jobs.Succeeded, "first")
		assert.Equal(r, 200, r.report(token, id, 500, "second").Code)
		assert.Equal(r, 200, r.report(token, -7, 500, "unknown").Code)
		r.pass(10 * time.Second)
		r.requireRun(id, jobs.Succeeded, "first")
	})
}

func TestResultIsNotAcknowledgedUnlessStored(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		r.startJava("a:1")
		r.put(jobs.Job{})
		id := r.fire("job")
		r.stop()
		require.NoError(r, r.store.Close())
		reply := r.report(token, id, 200, "")
		assert.Equal(r, 500, reply.Code)
		assert.Equal(r, "the center cannot reach its database; try again", reply.Msg)

		r.openStore()
		r.node = r.startCenter("center:1")
		assert.Equal(r, 200, r.report(token, id, 200, "").Code)
		r.requireRun(id, jobs.Succeeded, "")
	})
}

func TestRunThatMayHaveArrivedIsNotSentAgain(t *testing.T) {
	t.Parallel()
	for name, reply := range map[string]http.HandlerFunc{
		"no reply":  hang,
		"cut off":   func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"bad proxy": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
	} {
		withRig(t, func(r *rig) {
			a, b := r.startJava("a:1"), r.startJava("b:1")
			a.on("run", reply)
			r.put(jobs.Job{Routing: jobs.RouteFirst, Attempts: 3})
			id := r.fire("job")
			r.pass(time.Minute)
			assert.Len(r, a.offered(), 1, name)
			assert.Empty(r, b.offered(), name)
			r.report(token, id, 200, "late")
			r.requireRun(id, jobs.Succeeded, "late")
		})
	}
}

func TestRunThatSurelyDidNotArriveGoesElsewhere(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		a, b, c := r.startJava("a:1"), r.startJava("b:1"), r.startJava("c:1")
		r.put(jobs.Job{Routing: jobs.RouteFirst, Overlap: jobs.AllowOverlap})
		a.kill()
		b.on("run", refuse("job handler [work] not found."))
		run := r.requireRun(r.fire("job"), jobs.Running, "")
		assert.Equal(r, "http://c:1/", run.Worker)
		assert.Equal(r, 1, run.Attempt)

		c.on("run", refuse("full"))
		r.requireRun(r.fire("job"), jobs.Failed, "http://b:1/: refused: job handler [work] not found.; http://c:1/: refused: full")
	})
}

func TestHungAppDelaysNoOther(t *testing.T) {
	t.Parallel()
	// Runs that their claim hands off take none of the scheduler's room, so they
	// come on top of the backlog. A broadcast is never handed off that way.
	for routing, placed := range map[jobs.Routing]int{jobs.RouteFirst: center.MaxSending, jobs.RouteBroadcast: 0} {
		withRig(t, func(r *rig) {
			r.center.CrowdAt(300)
			r.startUnregistered("hung:1").on("run", hang)
			r.register("hung", "hung:1")
			r.startGoWorker("a:1", workFor(0))
			r.pass(time.Second) // until the workers are trusted, as a claim hands off to no others
			var stuck []jobs.Job
			for i := range placed + 400 {
				stuck = append(stuck, jobs.Job{Name: fmt.Sprint(i), App: "hung", Handler: "work", Routing: routing, Triggers: []jobs.Trigger{jobs.At(time.Now())}})
			}
			require.NoError(r, r.scheduler.Put(r.ctx, stuck...))
			r.put(jobs.Job{})
			r.pass(time.Second)
			run := r.requireRun(r.fire("job"), jobs.Succeeded, "")
			assert.Less(r, run.Ended.Sub(run.Planned), 10*time.Millisecond)
			waiting, err := r.scheduler.Runs(r.ctx, jobs.RunQuery{States: []jobs.State{jobs.Retrying}, Limit: jobs.MaxPage})
			require.NoError(r, err)
			assert.Len(r, waiting.Runs, 100, "%s: the surplus waits in the store", routing)
		})
	}
}

func TestRunsOnTheirWayToAHungWorkerTakeNoRoom(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		r.stop()
		r.room = 20
		r.node = r.startCenter("center:1")
		r.startUnregistered("hung:1").on("run", hang)
		r.register("hung", "hung:1")
		r.startGoWorker("a:1", workFor(0))
		r.pass(time.Second) // until the workers are trusted
		for i := range 2 * r.room {
			r.put(jobs.Job{Name: fmt.Sprint(i), App: "hung", Triggers: []jobs.Trigger{jobs.At(time.Now())}})
		}
		r.put(jobs.Job{})
		r.pass(time.Second)
		r.requireRun(r.fire("job"), jobs.Succeeded, "")
	})
}

func TestTimeoutIsRetriedWithBackoff(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		r.startGoWorker("a:1", workFor(time.Hour))
		r.put(jobs.Job{Timeout: jobs.Duration(500 * time.Millisecond), Attempts: 2, Backoff: jobs.Duration(3 * time.Second)})
		id := r.fire("job")
		r.pass(3 * time.Second)
		r.requireRun(id, jobs.Retrying, "timed out")
		r.pass(3 * time.Second)
		assert.Equal(r, 2, r.requireRun(id, jobs.Failed, "timed out").Attempt)
	})
}

func TestBlockStrategies(t *testing.T) {
	t.Parallel()
	for block, want := range map[jobs.Block][2]jobs.State{
		jobs.BlockSerial:  {jobs.Succeeded, jobs.Running},
		jobs.BlockDiscard: {jobs.Succeeded, jobs.Skipped},
		jobs.BlockCover:   {jobs.Canceled, jobs.Succeeded},
	} {
		withRig(t, func(r *rig) {
			r.startGoWorker("a:1", workFor(2*time.Second))
			r.startGoWorker("b:1", workFor(0)) // which must get nothing
			r.put(jobs.Job{Routing: jobs.RouteFirst, Overlap: jobs.AllowOverlap, Block: block, Attempts: 3})
			first, second := r.fire("job"), r.fire("job")
			r.pass(3 * time.Second)
			assert.Equal(r, want, [2]jobs.State{r.run(first).State, r.run(second).State}, block)
		})
	}
}

func TestABackfillLosesNoTimeToTheBlockPolicy(t *testing.T) {
	t.Parallel()
	for _, block := range []jobs.Block{jobs.BlockDiscard, jobs.BlockCover} {
		withRig(t, func(r *rig) {
			r.startGoWorker("a:1", workFor(2*time.Second))
			r.put(jobs.Job{Overlap: jobs.AllowOverlap, Block: block, Triggers: []jobs.Trigger{jobs.Cron("0 12 * * *")}})
			now := r.scheduler.Now()
			_, err := r.scheduler.Backfill(r.ctx, "job", now.AddDate(0, 0, -3), now)
			require.NoError(r, err)
			r.pass(10 * time.Second)
			succeeded, err := r.scheduler.CountRuns(r.ctx, jobs.RunQuery{States: []jobs.State{jobs.Succeeded}})
			require.NoError(r, err)
			assert.Equal(r, 3, succeeded, block)
		})
	}
}

func TestCancelKillsOnlyThatRun(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		r.startGoWorker("a:1", workFor(5*time.Second))
		r.put(jobs.Job{Overlap: jobs.AllowOverlap, Attempts: 3})
		first, second := r.fire("job"), r.fire("job")
		require.NoError(r, r.scheduler.Cancel(r.ctx, first))
		r.pass(time.Second)
		r.requireRun(first, jobs.Canceled, "")
		r.pass(5 * time.Second)
		r.requireRun(second, jobs.Succeeded, "")
	})
}

func TestOneCenterSendsTheKill(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		r.startCenter("center:2")
		a := r.startJava("a:1")
		r.put(jobs.Job{})
		r.pass(time.Second)
		require.NoError(r, r.scheduler.Cancel(r.ctx, r.fire("job")))
		r.pass(2 * time.Second)
		a.with(func() { assert.Equal(r, 1, a.kills) })
		r.pass(3 * time.Second)
		a.with(func() { assert.Equal(r, 2, a.kills, "repeated until there is a result") })
	})
}

func TestBroadcastRetriesOnlyTheFailedShard(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		var mu sync.Mutex
		var seen []string
		for _, name := range []string{"a", "b", "c"} {
			r.startGoWorker(name+":1", func(_ context.Context, run xxl.Run) error {
				mu.Lock()
				defer mu.Unlock()
				if run.Job == "child" {
					seen = append(seen, "child")
					return nil
				}
				if seen = append(seen, fmt.Sprintf("%s %d/%d", name, run.Shard, run.Shards)); run.Shard == 1 && run.Attempt == 1 {
					return errors.New("not yet")
				}
				return nil
			})
		}
		r.put(jobs.Job{Name: "child"})
		r.put(jobs.Job{Routing: jobs.RouteBroadcast, Attempts: 2, Children: []string{"child"}})
		id := r.fire("job")
		r.requireRun(id, jobs.Retrying, "2 of 3 shards succeeded")
		r.pass(2 * time.Second)
		r.requireRun(id, jobs.Succeeded, "3 of 3")
		mu.Lock()
		defer mu.Unlock()
		assert.ElementsMatch(r, []string{"a 0/3", "b 1/3", "c 2/3", "b 1/3", "child"}, seen)
	})
}

func TestShardThatMovesDisplacesNoOther(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		r.startGoWorker("a:1", workFor(time.Second))
		r.startJava("b:1").on("run", refuse("stopping"))
		r.put(jobs.Job{Routing: jobs.RouteBroadcast, Block: jobs.BlockCover})
		id := r.fire("job")
		r.pass(3 * time.Second)
		r.requireRun(id, jobs.Succeeded, "2 of 2")
	})
}

func TestFixedAddressOfRelease35(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		fixed, registered := r.startUnregistered("fixed:1"), r.startJava("a:1")
		fixed.on("run", refuse("invalid request, uri-mapping(/run) not found."))
		fixed.on("trigger", func(w http.ResponseWriter, _ *http.Request) { wire.Reply(w, nil) })
		require.NoError(r, r.center.PutApp(r.ctx, " "+app, []string{"Fixed:1\r", "", "http://fixed:1/"}))
		r.put(jobs.Job{Overlap: jobs.AllowOverlap})
		for range 3 {
			assert.Equal(r, "http://fixed:1/", r.requireRun(r.fire("job"), jobs.Running, "").Worker)
		}
		assert.Len(r, fixed.offered(), 1, "the path is remembered")
		assert.Empty(r, registered.offered())
	})
}

func TestLiveLog(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		stop := r.startGoWorker("a:1", workFor(time.Second))
		r.put(jobs.Job{})
		id := r.fire("job")
		page, err := r.center.Log(r.ctx, id, 0)
		require.NoError(r, err)
		require.Len(r, page.Lines, 1)
		assert.Contains(r, page.Lines[0], `msg="begun <br>"`)

		page, err = r.center.Log(r.ctx, id, page.Next)
		require.NoError(r, err)
		assert.Equal(r, center.LogPage{Lines: []string{}, Next: 2}, page)

		r.pass(time.Second)
		page, err = r.center.Log(r.ctx, id, page.Next)
		require.NoError(r, err)
		assert.Contains(r, page.Lines[0], "finished")
		assert.True(r, page.Done)

		stop()
		_, err = r.center.Log(r.ctx, id, 1)
		assert.ErrorIs(r, err, center.ErrWorker)
		_, err = r.center.Log(r.ctx, id+1, 1)
		assert.ErrorIs(r, err, jobs.ErrNotFound)
	})
}
