package jobs_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/remote"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// handOff gives broadcasts to three workers, and anything else to one.
func handOff(ctx context.Context, d *remote.Dispatch) (err error) {
	if d.Job.Routing == jobs.RouteBroadcast {
		_, err = d.HandOffShards(ctx, []string{"w0", "w1", "w2"})
	} else {
		_, err = d.HandOff(ctx, "w0")
	}
	return err
}

func (r *rig) handedOff(query remote.HandedOffQuery) []remote.Held {
	r.t.Helper()
	attempts, err := remote.For(r.Scheduler).HandedOff(ctx, query)
	require.NoError(r.t, err)
	return attempts
}

func (r *rig) complete(results ...remote.Result) []bool {
	r.t.Helper()
	counted, err := remote.For(r.Scheduler).Complete(ctx, results...)
	require.NoError(r.t, err)
	r.clock.Advance(time.Minute)
	return counted
}

func TestAPostponedShardWaitsThoughAnotherHasFailed(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		remote.For(r.Scheduler).Handle(handOff)
		r.put(jobs.Job{Name: "report", App: "billing", Handler: "x", Attempts: 2, Routing: jobs.RouteBroadcast})
		id := r.runNow("report").ID
		shards := r.handedOff(remote.HandedOffQuery{})
		r.complete(
			remote.Result{AttemptID: shards[0].ID, State: jobs.Succeeded},
			remote.Result{AttemptID: shards[1].ID, State: jobs.Failed},
			remote.Result{AttemptID: shards[2].ID, State: jobs.Failed, Postpone: time.Hour},
		)
		assert.Equal(t, jobs.Retrying, r.getRun(id).State)
		r.clock.Advance(time.Hour)
		assert.Len(t, r.handedOff(remote.HandedOffQuery{}), 2)
	})
}

func TestHandedOffAttemptOutlivesItsNode(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		remote.For(r.Scheduler).Handle(handOff)
		r.put(jobs.Job{Name: "report", App: "billing", Handler: "x", Attempts: 2, Children: []string{"child"}}, job("child", "ok"))
		id := r.runNow("report").ID
		r.down(day)
		remote.For(r.Scheduler).Handle(handOff)
		waiting := r.runNow("report")
		first := r.handedOff(remote.HandedOffQuery{Worker: "w0"})
		require.Len(t, first, 1)
		assert.Equal(t, []any{id, r.get("report").ID, 1}, []any{first[0].ID, first[0].JobID, first[0].Shards})
		assert.Empty(t, r.handedOff(remote.HandedOffQuery{Worker: "w1"}))
		require.NoError(t, remote.For(r.Scheduler).Reassign(ctx, first[0].Attempt, "w1"))

		assert.Equal(t, []bool{false, false, false, false, false, true, false}, r.complete(
			remote.Result{AttemptID: id, Sent: first[0].Started.Add(-time.Millisecond), State: jobs.Succeeded},
			remote.Result{AttemptID: -1, State: jobs.Succeeded},
			remote.Result{AttemptID: waiting.ID, State: jobs.Succeeded},
			remote.Result{AttemptID: id, Permit: only("other"), State: jobs.Succeeded},
			remote.Result{AttemptID: id, Worker: "w0", State: jobs.Succeeded},
			remote.Result{AttemptID: id, Permit: only("billing"), State: jobs.Interrupted, InDoubt: true, Message: "lost"},
			remote.Result{AttemptID: id, State: jobs.Succeeded},
		))
		second := r.handedOff(remote.HandedOffQuery{})[0]
		assert.Equal(t, []bool{false, true}, r.complete(
			remote.Result{AttemptID: id, State: jobs.Succeeded, Message: "late"},
			remote.Result{AttemptID: second.ID, State: jobs.Succeeded, Message: "12 rows"},
		))
		assert.Equal(t, []string{"w1 failed lost", "w0 succeeded 12 rows"},
			each(r.attempts(id), func(a jobs.Attempt) string { return a.Worker + " " + string(a.State) + " " + a.Message }))
		assert.Len(t, r.runs("child"), 1)
		assert.Equal(t, jobs.Running, r.getRun(waiting.ID).State)
		assert.ErrorIs(t, remote.For(r.Scheduler).Reassign(ctx, first[0].Attempt, "w2"), jobs.ErrEnded)
		stored, err := remote.For(r.Scheduler).Attempt(ctx, second.ID)
		require.NoError(t, err)
		assert.Equal(t, second.Started, stored.Started)
	})
}

func TestResultBeforeTheHandlerReturns(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		remote.For(r.Scheduler).Handle(func(ctx context.Context, d *remote.Dispatch) error {
			attempt, err := d.HandOff(ctx, "w0")
			assert.NoError(t, err)
			if d.Run.Job == "quick" {
				_, err = remote.For(r.Scheduler).Complete(ctx, remote.Result{AttemptID: attempt.ID, State: jobs.Succeeded})
				assert.NoError(t, err)
			}
			return errBoom
		})
		r.put(jobs.Job{Name: "quick", App: "a", Handler: "x"}, jobs.Job{Name: "refused", App: "a", Handler: "x"})
		r.runNow("quick")
		r.runNow("refused")
		r.expect("quick", "0s succeeded")
		r.expect("refused", "0s failed")
	})
}

func TestShards(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		var mu sync.Mutex
		var ended []jobs.Run
		r.OnEnd(func(run jobs.Run) { mu.Lock(); defer mu.Unlock(); ended = append(ended, run) })
		remote.For(r.Scheduler).Handle(handOff)
		r.put(jobs.Job{Name: "wide", App: "a", Handler: "x", Routing: "BROADCAST", Attempts: 2})
		for _, last := range []jobs.State{jobs.Succeeded, jobs.Failed} {
			id := r.runNow("wide").ID
			shards := r.handedOff(remote.HandedOffQuery{})
			require.Len(t, shards, 3)
			r.complete(remote.Result{AttemptID: shards[1].ID, State: jobs.Failed}, remote.Result{AttemptID: shards[0].ID, State: jobs.Succeeded})
			assert.Equal(t, shards[2:], r.handedOff(remote.HandedOffQuery{}))
			r.complete(remote.Result{AttemptID: shards[2].ID, State: jobs.Succeeded})

			again := r.handedOff(remote.HandedOffQuery{})
			require.Len(t, again, 1)
			assert.Equal(t, []any{2, 1, 3, "w1"}, []any{again[0].Number, again[0].Shard, again[0].Shards, again[0].Worker})
			assert.Equal(t, []bool{false, true}, r.complete(
				remote.Result{AttemptID: shards[1].ID, State: jobs.Succeeded}, remote.Result{AttemptID: again[0].ID, State: last, Message: "disk"}))
			assert.Equal(t, last, r.getRun(id).State)
			assert.Len(t, r.attempts(id), 4)
		}
		assert.Equal(t, []string{"3 of 3 shards succeeded", "2 of 3 shards succeeded; shard 1 failed: disk"},
			each(ended, func(run jobs.Run) string { return run.Message }))
	})
}

func TestReplacingARemoteRun(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		remote.For(r.Scheduler).Handle(handOff)
		r.put(jobs.Job{Name: "report", App: "a", Handler: "x", Triggers: hourly, Overlap: jobs.ReplaceOverlap, Attempts: 5})
		r.clock.Advance(time.Hour)
		assert.Empty(t, r.handedOff(remote.HandedOffQuery{Canceling: true}))
		r.clock.Advance(61 * time.Minute)
		toKill := r.handedOff(remote.HandedOffQuery{Canceling: true})
		require.Len(t, toKill, 1)
		r.complete(remote.Result{AttemptID: toKill[0].ID, State: jobs.Failed, Message: "killed"})
		r.expect("report", "1h canceled", "2h running from 2h1m")
	})
}

func only(app string) func(string) bool { return func(other string) bool { return other == app } }

func TestRemotePostponeUsesNoAttempt(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		remote.For(r.Scheduler).Handle(func(ctx context.Context, d *remote.Dispatch) error {
			if r.Now().Before(start.Add(150 * time.Minute)) {
				return jobs.Postpone(10 * time.Minute)
			}
			return handOff(ctx, d)
		})
		r.put(jobs.Job{Name: "report", App: "a", Handler: "x", Triggers: hourly})
		r.clock.Advance(2 * time.Hour)
		r.expect("report", "1h retrying")
		r.clock.Advance(time.Hour)
		r.expect("report", "1h running from 2h30m")
		run := r.runs("report")[0]
		attempts := r.attempts(run.ID)
		require.Len(t, attempts, 1)
		assert.Equal(t, []any{run.ID, 1}, []any{attempts[0].ID, attempts[0].Number})
	})
}

func TestLostShardStartsAgainUnlessCanceled(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		remote.For(r.Scheduler).Handle(handOff)
		r.put(jobs.Job{Name: "wide", App: "a", Handler: "x", Routing: jobs.RouteBroadcast})
		id := r.runNow("wide").ID
		shards := r.handedOff(remote.HandedOffQuery{})
		r.complete(remote.Result{AttemptID: shards[0].ID, State: jobs.Succeeded},
			remote.Result{AttemptID: shards[1].ID, State: jobs.Interrupted}, remote.Result{AttemptID: shards[2].ID, State: jobs.Interrupted})
		again := r.handedOff(remote.HandedOffQuery{})
		require.Equal(t, []int{1, 2}, each(again, func(a remote.Held) int { return a.Shard }))

		r.complete(remote.Result{AttemptID: again[0].ID, State: jobs.Interrupted})
		require.NoError(t, r.Cancel(ctx, id))
		r.complete(remote.Result{AttemptID: again[1].ID, State: jobs.Succeeded})
		run := r.getRun(id)
		assert.Equal(t, []any{jobs.Canceled, 2}, []any{run.State, run.Attempt})
	})
}

// A muteStore commits its next write but reports an error, once it is armed.
type muteStore struct {
	storage.DB
	armed atomic.Bool
}

func (s *muteStore) Write(ctx context.Context, write func(storage.Tx) error) error {
	if err := s.DB.Write(ctx, write); err != nil || !s.armed.Swap(false) {
		return err
	}
	return errBoom
}

func TestUnconfirmedHandOffLosesNoRun(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		store := &muteStore{DB: storage.Of(r.store)}
		r.store = storage.HandleOf(store)
		r.restart()
		remote.For(r.Scheduler).Handle(func(ctx context.Context, d *remote.Dispatch) error {
			store.armed.Store(d.Run.Attempt == 1)
			return handOff(ctx, d)
		})
		r.clock.Advance(0)
		for routing, shards := range map[jobs.Routing]int{jobs.RouteFirst: 1, jobs.RouteBroadcast: 3} {
			r.put(jobs.Job{Name: string(routing), App: string(routing), Handler: "x", Routing: routing, AtMostOnce: true})
			run := r.getRun(r.runNow(string(routing)).ID)
			assert.Equal(t, []any{jobs.Running, 2}, []any{run.State, run.Attempt}, run.Message)
			assert.Len(t, r.handedOff(remote.HandedOffQuery{App: run.App}), shards)
		}
	})
}

func TestRemoteRequestsHoldTheirSlots(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		remote.For(r.Scheduler).Handle(func(ctx context.Context, d *remote.Dispatch) error {
			if r.clock.Since(start) < time.Minute {
				return jobs.Postpone(10 * time.Second) // as when no worker is there
			}
			return handOff(ctx, d)
		})
		r.put(jobs.Job{Name: "mail", App: "billing", Handler: "x", Concurrency: 2})
		r.enqueue(many("mail", 3, "")...)
		r.clock.Advance(time.Minute - 1)
		assert.Equal(t, 1, r.get("mail").Requests, "none is started in vain")
		r.clock.Advance(1)
		held := r.handedOff(remote.HandedOffQuery{})
		require.Len(t, held, 2)
		r.down(time.Hour)
		remote.For(r.Scheduler).Handle(handOff)
		r.clock.Advance(0)
		assert.Equal(t, held, r.handedOff(remote.HandedOffQuery{}), "a worker's slot outlives the node")
		r.complete(remote.Result{AttemptID: held[0].ID, State: jobs.Succeeded})
		assert.Len(t, r.handedOff(remote.HandedOffQuery{}), 2)
		assert.Zero(t, r.get("mail").Requests)
	})
}
