package jobs_test

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/remote"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// placeWith has the claim decide about remote runs, and counts those that are sent.
func (r *rig) placeWith(place func(remote.Offer) remote.Placement) *atomic.Int32 {
	var sent atomic.Int32
	gateway := remote.For(r.Scheduler)
	gateway.PlaceWith(func() func(remote.Offer) remote.Placement { return place })
	gateway.Handle(func(_ context.Context, d *remote.Dispatch) error {
		if assert.NotNil(r.t, d.Placed) {
			sent.Add(1)
		}
		return nil
	})
	return &sent
}

func TestWaitForAWorkerEndsWithAWorkerOrAnotherApp(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		var back atomic.Bool
		sent := r.placeWith(func(offer remote.Offer) remote.Placement {
			if offer.App == "billing" || offer.App == "away" && back.Load() {
				return remote.Placement{Worker: "w0"}
			}
			return remote.Placement{Problem: "nobody", Wait: time.Hour}
		})
		typo := jobs.Job{Name: "typo", App: "biling", Handler: "x"}
		r.put(typo, jobs.Job{Name: "later", App: "away", Handler: "x"})
		misspelled, later := r.runNow("typo").ID, r.runNow("later").ID

		back.Store(true)
		require.NoError(t, remote.For(r.Scheduler).Resume(ctx, []string{"away", "billing"}))
		r.clock.Advance(time.Minute)
		assert.Equal(t, "w0", r.getRun(later).Worker)
		assert.True(t, r.getRun(misspelled).Unserved)

		typo.App = "billing"
		r.put(typo)
		r.clock.Advance(time.Minute)
		assert.Equal(t, "w0", r.getRun(misspelled).Worker)
		assert.EqualValues(t, 2, sent.Load())
	})
}

func TestRequestsThatWaitForAWorkerObeyAPauseAndNewLimits(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		var back atomic.Bool
		sent := r.placeWith(func(offer remote.Offer) remote.Placement {
			switch {
			case back.Load():
				return remote.Placement{Worker: "w0"}
			case offer.WaitIsOver:
				return remote.Placement{Problem: "gave up"}
			}
			return remote.Placement{Problem: "nobody", Wait: time.Hour}
		})
		list := each([]string{"paused", "long paused", "slots", "rate", "forgotten"}, func(name string) jobs.Job {
			return jobs.Job{Name: name, App: "a", Handler: "x"}
		})
		r.put(list...)
		enqueue := func(names ...string) {
			for _, name := range names {
				r.enqueue(jobs.Request{Job: name, Tenant: "acme", Params: "first"}, jobs.Request{Job: name, Tenant: "acme"}, jobs.Request{Job: name})
			}
		}
		running := func(name string) []jobs.Run {
			return allRuns(t, r.Scheduler, jobs.RunQuery{Job: name, States: []jobs.State{jobs.Running}})
		}
		enqueue("long paused", "forgotten")
		require.NoError(t, r.Pause(ctx, "long paused"))
		r.clock.Advance(2 * time.Hour)
		assert.Equal(t, []string{"forgotten", "forgotten", "forgotten"},
			each(allRuns(t, r.Scheduler, runsIn(jobs.Failed)), func(run jobs.Run) string { return run.Job }))

		enqueue("paused", "slots", "rate")
		require.NoError(t, r.Pause(ctx, "paused"))
		list[2].TenantConcurrency, list[3].TenantRate = 1, jobs.Rate{Starts: 1, Per: time.Hour}
		r.put(list...)
		back.Store(true)
		require.NoError(t, remote.For(r.Scheduler).Resume(ctx, []string{"a"}))
		r.clock.Advance(time.Minute)
		for _, name := range []string{"slots", "rate"} {
			assert.ElementsMatch(t, []string{"acme first", " "}, each(running(name), func(run jobs.Run) string { return run.Tenant + " " + run.Params }), name)
		}
		assert.EqualValues(t, 4, sent.Load())
		waiting, err := r.Waiting(ctx, "paused")
		require.NoError(t, err)
		assert.Equal(t, map[jobs.Hold]int{jobs.HeldByPause: 3}, waiting.Holds)

		require.NoError(t, r.Resume(ctx, "paused", "long paused"))
		r.clock.Advance(time.Hour)
		for _, name := range []string{"paused", "long paused", "rate"} {
			assert.Equal(t, []int{1, 1, 1}, each(running(name), func(run jobs.Run) int { return run.Attempt }), name)
		}
	})
}

func TestRequestsThatWaitedForAWorkerKeepTheirOrderAndObeyNewLimits(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		var back atomic.Bool
		r.placeWith(func(remote.Offer) remote.Placement {
			if back.Load() {
				return remote.Placement{Worker: "w0"}
			}
			return remote.Placement{Problem: "nobody", Wait: time.Hour}
		})
		mail := jobs.Job{Name: "mail", App: "a", Handler: "x", Concurrency: 3, Rate: jobs.Rate{Starts: 1, Per: time.Second}}
		r.put(mail)
		for _, params := range []string{"a1", "b1", "b2", "b3"} {
			r.enqueue(jobs.Request{Job: "mail", Tenant: params[:1], Params: params})
		}
		mail.Concurrency = 1
		r.put(mail)
		back.Store(true)
		r.clock.Advance(time.Hour + time.Minute) // their waits end by themselves

		var order []string
		for range 4 {
			held := r.handedOff(remote.HandedOffQuery{})
			require.Len(t, held, 1)
			order = append(order, r.getRun(held[0].ID).Params)
			r.complete(remote.Result{AttemptID: held[0].ID, State: jobs.Succeeded})
		}
		assert.Equal(t, []string{"b1", "b2", "b3"}, slices.DeleteFunc(order, func(params string) bool { return params == "a1" }))
	})
}

func TestUnconfirmedClaimSendsItsRunOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		store := &muteStore{DB: storage.Of(r.store)}
		r.store = storage.HandleOf(store)
		r.restart()
		var placed atomic.Int32
		sent := r.placeWith(func(remote.Offer) remote.Placement {
			store.armed.Store(placed.Add(1) == 1)
			return remote.Placement{Worker: "w0"}
		})
		r.put(jobs.Job{Name: "report", App: "a", Handler: "x", AtMostOnce: true})
		id := r.runNow("report").ID
		require.Eventually(t, func() bool { r.clock.Advance(0); return sent.Load() == 1 }, time.Minute, 10*time.Millisecond)
		r.clock.Advance(time.Minute)
		assert.Equal(t, 1, r.getRun(id).Attempt)
		assert.Equal(t, []int32{1, 1}, []int32{placed.Load(), sent.Load()})
	})
}

func TestRequestsOfAJobHaveLanesOfTheirOwn(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.placeWith(func(remote.Offer) remote.Placement { return remote.Placement{Worker: "w0", NeedsLane: true} })
		r.put(jobs.Job{Name: "mail", App: "a", Handler: "x", Concurrency: 3})
		require.NoError(t, r.Enqueue(ctx, slices.Repeat([]jobs.Request{{Job: "mail"}}, 4)...))
		r.clock.Advance(0)
		lanes := func(held []remote.Held) []int { return each(held, func(h remote.Held) int { return h.Lane }) }
		held := r.handedOff(remote.HandedOffQuery{})
		require.Equal(t, []int{1, 2, 3}, lanes(held))
		r.complete(remote.Result{AttemptID: held[1].ID, State: jobs.Succeeded})
		assert.Equal(t, []int{1, 3, 2}, lanes(r.handedOff(remote.HandedOffQuery{})))
	})
}
