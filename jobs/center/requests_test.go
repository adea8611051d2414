package center_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/wire"
	"github.com/punctual/punctual/jobs/xxl"
)

func (r *rig) enqueue(n int) {
	r.Helper()
	require.NoError(r, r.scheduler.Enqueue(r.ctx, slices.Repeat([]jobs.Request{{Job: "job"}}, n)...))
	r.pass(0)
}

func (r *rig) runsIn(state jobs.State) []jobs.Run {
	r.Helper()
	page, err := r.scheduler.Runs(r.ctx, jobs.RunQuery{States: []jobs.State{state}, Limit: jobs.MaxPage})
	require.NoError(r, err)
	return page.Runs
}

func TestConcurrencyAloneGovernsRequests(t *testing.T) {
	t.Parallel()
	for _, job := range []jobs.Job{{Block: jobs.BlockDiscard}, {Block: jobs.BlockCover, Routing: jobs.RouteBusyover}, {Routing: jobs.RouteFailover}} {
		onBothKinds(t, func(r *rig, work *tally, start func(string)) {
			start("a:1")
			job.Params, job.Concurrency, job.Timeout = "2s", 5, jobs.Duration(3*time.Second)
			r.put(job)
			r.enqueue(3)
			r.pass(time.Second) // so that lanes are freed out of step
			r.enqueue(17)
			r.pass(8 * time.Second)
			assert.Len(r, r.runsIn(jobs.Succeeded), 20)
			assert.Equal(r, totals{20, 20, 5}, work.totals())
		})
	}
}

func TestCancelOfARequestSparesTheOthers(t *testing.T) {
	t.Parallel()
	onBothKinds(t, func(r *rig, work *tally, start func(string)) {
		start("a:1")
		r.put(jobs.Job{Params: "5s"})
		r.enqueue(4)
		id := r.runsIn(jobs.Running)[1].ID
		require.NoError(r, r.scheduler.Cancel(r.ctx, id))
		r.pass(6 * time.Second)
		r.requireRun(id, jobs.Canceled, "")
		assert.Equal(r, totals{4, 3, 4}, work.totals())
	})
}

func TestRequestsWaitForAWorkerWithinTheirConcurrency(t *testing.T) {
	t.Parallel()
	onBothKinds(t, func(r *rig, work *tally, start func(string)) {
		r.put(jobs.Job{Params: "1s", Concurrency: 2})
		r.enqueue(6)
		r.pass(20 * time.Second)
		assert.Len(r, r.runsIn(jobs.Retrying), 2)
		start("a:1")
		r.pass(4 * time.Second)
		assert.Equal(r, totals{6, 6, 2}, work.totals())
	})
}

func TestWorkerPostponesARun(t *testing.T) {
	t.Parallel()
	for _, java := range []bool{false, true} {
		for _, routing := range []jobs.Routing{jobs.RouteRound, jobs.RouteBroadcast} {
			withRig(t, func(r *rig) {
				var calls atomic.Int32
				twice := func(later error) error {
					if calls.Add(1) <= 2 {
						return later
					}
					return nil
				}
				if java {
					r.startExecutor("a:1", func(context.Context, wire.RunRequest) error { return twice(errors.New("punctual:postpone 10s")) })
				} else {
					r.startGoWorker("a:1", func(context.Context, xxl.Run) error {
						return twice(fmt.Errorf("busy: %w", jobs.Postpone(10*time.Second)))
					})
				}
				r.put(jobs.Job{Routing: routing, AtMostOnce: true, Concurrency: 1})
				r.enqueue(1)
				r.pass(19 * time.Second)
				run := r.runsIn(jobs.Retrying)[0]
				assert.EqualValues(r, 2, calls.Load())
				r.enqueue(1)
				assert.Len(r, r.runsIn(jobs.Succeeded), 1, "the postponed request holds no slot")
				r.pass(2 * time.Second)
				assert.Equal(r, run.Started, r.requireRun(run.ID, jobs.Succeeded, "").Started)
			})
		}
	}
}

func TestTypedParametersOnAGoWorker(t *testing.T) {
	t.Parallel()
	type reminder struct{ User int }
	const remind jobs.Typed[reminder] = "job"
	withRig(t, func(r *rig) {
		worker := r.newGoWorker("a:1", workFor(0))
		xxl.HandleJSON(worker, "work", func(_ context.Context, run xxl.Run, params reminder) error {
			run.SetMessage(fmt.Sprint(run.Key, " for ", params.User, " of ", run.Tenant))
			return nil
		})
		r.serveGoWorker("a:1", worker)
		r.put(jobs.Job{Attempts: 3})
		request, err := remind.Request(reminder{User: 7})
		require.NoError(r, err)
		request.Key = "cart"
		request.Tenant = "acme"
		require.NoError(r, r.scheduler.Enqueue(r.ctx, request, jobs.Request{Job: "job", Params: `{"User":"seven"}`}))
		r.pass(0)
		assert.Equal(r, "cart for 7 of acme", r.runsIn(jobs.Succeeded)[0].Message)
		assert.Contains(r, r.runsIn(jobs.Failed)[0].Message, "the parameters are not JSON for")
	})
}

func TestChildOnAWorkerKnowsItsParentAndItsRootsTime(t *testing.T) {
	t.Parallel()
	withRig(t, func(r *rig) {
		got := make(chan xxl.Run, 1)
		r.startGoWorker("a:1", func(_ context.Context, run xxl.Run) error {
			time.Sleep(time.Second)
			if run.Job == "child" && run.Attempt == 1 {
				return errors.New("once more")
			} else if run.Job == "child" {
				got <- run
			}
			return nil
		})
		r.put(jobs.Job{Name: "child", Attempts: 2})
		r.put(jobs.Job{Children: []string{"child"}})
		root := r.run(r.fire("job"))
		child := <-got
		assert.Equal(r, root.ID, child.Parent)
		assert.Equal(r, root.Planned.UnixMilli(), child.Planned.UnixMilli())
		assert.NotEqual(r, child.ID, child.RunID)
		assert.Equal(r, "child", r.run(child.RunID).Job)
	})
}
