package jobs_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/jobs"
)

// onEachWayIn runs a test on both databases, once with direct calls and once with the
// same calls in transactions of the application's.
func onEachWayIn(t *testing.T, test func(t *testing.T, r *rig, in wayIn)) {
	t.Parallel()
	t.Run("direct", func(t *testing.T) {
		onBoth(t, func(t *testing.T, r *rig) {
			test(t, r, wayIn{r.enqueue, func(job string, keys ...string) { r.withdraw(job, keys...) }})
		})
	})
	t.Run("in a transaction", func(t *testing.T) {
		onBoth(t, func(t *testing.T, r *rig) { test(t, r, wayIn{r.commit, r.commitWithdrawal}) })
	})
}

type wayIn struct {
	enqueue  func(...jobs.Request)
	withdraw func(job string, keys ...string)
}

func (r *rig) commitWithdrawal(job string, keys ...string) {
	tx := r.begin()
	require.NoError(r.t, r.WithdrawTx(ctx, tx, job, keys...))
	require.NoError(r.t, tx.Commit())
}

// handleSlowly adds the handler "slow". It takes a minute, and then does what its
// parameters say: "fail", "postpone", or else succeed.
func (r *rig) handleSlowly() {
	r.handle("slow", func(ctx context.Context, run jobs.Run) error {
		if err := executor.Sleep(ctx, time.Minute); err != nil {
			return err
		}
		return map[string]error{"fail": errBoom, "postpone": jobs.Postpone(time.Minute)}[run.Params]
	})
}

// outcomes tells a job's history as "key params state".
func (r *rig) outcomes(job string) []string {
	return each(r.runs(job), func(run jobs.Run) string { return fmt.Sprint(run.Key, " ", run.Params, " ", run.State) })
}

func TestNoAttemptFollowsThatOfAWithdrawnRequest(t *testing.T) {
	onEachWayIn(t, func(t *testing.T, r *rig, in wayIn) {
		r.handleSlowly()
		r.put(jobs.Job{Name: "j", Handler: "slow", Attempts: 5}, job("once", "slow"))
		in.enqueue(
			jobs.Request{Job: "j", Key: "a", Params: "fail"},
			jobs.Request{Job: "j", Key: "b", Params: "postpone"},
			jobs.Request{Job: "j", Key: "c", Params: "succeed"},
			jobs.Request{Job: "once", Key: "d", Params: "fail"},
		)
		r.clock.Advance(time.Second)
		in.withdraw("j", "a", "b", "c")
		in.withdraw("once", "d")
		r.clock.Advance(time.Hour)
		assert.Len(t, r.called(), 4)
		assert.Equal(t, []string{"a fail canceled", "b postpone canceled", "c succeed succeeded"}, r.outcomes("j"))
		assert.Equal(t, []string{"d fail failed"}, r.outcomes("once"))
		assert.Contains(t, r.runs("j")[0].Message, "withdrawn")
		assert.Equal(t, start.Add(time.Minute), r.runs("j")[0].Ended, "the attempt went on")
	})
}

func TestANewRequestFollowsTheAttemptThatHasItsKey(t *testing.T) {
	onEachWayIn(t, func(t *testing.T, r *rig, in wayIn) {
		r.handleSlowly()
		r.put(jobs.Job{Name: "j", Handler: "slow", Attempts: 5})
		in.enqueue(jobs.Request{Job: "j", Key: "a", Params: "fail"}, jobs.Request{Job: "j", Key: "b", Params: "postpone"})
		r.clock.Advance(time.Second)
		in.enqueue(jobs.Request{Job: "j", Key: "a", Params: "new"}, jobs.Request{Job: "j", Key: "b", Params: "new"})
		r.clock.Advance(time.Hour)
		assert.ElementsMatch(t, []string{"a fail 0s", "b postpone 0s", "a new 1m", "b new 1m"}, r.served())
		assert.Equal(t, []string{"a fail canceled", "b postpone canceled", "a new succeeded", "b new succeeded"}, r.outcomes("j"))
		assert.Contains(t, r.runs("j")[0].Message, "replaced by a newer request")
	})
}

func TestKeepFirstMakesOneDigest(t *testing.T) {
	onEachWayIn(t, func(t *testing.T, r *rig, in wayIn) {
		r.put(job("digest", "ok"))
		event := func(params string) jobs.Request {
			return jobs.Request{Job: "digest", Key: "ann", KeepFirst: true, Params: params, At: r.Now().Add(2 * time.Minute)}
		}
		in.enqueue(event("first"), event("same call"))
		for _, params := range []string{"second", "third", "fourth"} {
			r.clock.Advance(50 * time.Second)
			in.enqueue(event(params))
		}
		r.clock.Advance(time.Hour)
		assert.Equal(t, []string{"ann first 2m", "ann fourth 4m30s"}, r.served())
	})
}

func TestKeepFirstFollowsARunAndYieldsToARetry(t *testing.T) {
	onEachWayIn(t, func(t *testing.T, r *rig, in wayIn) {
		r.handleSlowly()
		r.put(jobs.Job{Name: "j", Handler: "slow", Attempts: 2, Backoff: jobs.Duration(time.Hour)})
		in.enqueue(jobs.Request{Job: "j", Key: "running", Params: "fail"}, jobs.Request{Job: "j", Key: "retrying", Params: "fail"})
		r.clock.Advance(time.Second)
		in.enqueue(jobs.Request{Job: "j", Key: "running", Params: "kept", KeepFirst: true})
		r.clock.Advance(2 * time.Minute)
		in.enqueue(jobs.Request{Job: "j", Key: "retrying", Params: "dropped", KeepFirst: true})
		r.clock.Advance(day)
		require.Equal(t, []string{"running fail failed", "retrying fail failed", "running kept succeeded"}, r.outcomes("j"))
		first, kept := r.runs("j")[0], r.runs("j")[2]
		assert.Equal(t, 2, first.Attempt, "the run kept its retries")
		assert.Equal(t, first.Ended, kept.Started)
	})
}

func TestWithdrawTxGoesWithTheCaller(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(job("j", "ok"))
		later := func(key string) jobs.Request { return jobs.Request{Job: "j", Key: key, At: start.Add(time.Hour)} }
		r.enqueue(later("rolled back"), later("withdrawn"), later("added again"))

		tx := r.begin()
		require.NoError(t, r.WithdrawTx(ctx, tx, "j", "rolled back"))
		assert.ErrorIs(t, r.WithdrawTx(ctx, tx, "absent", "key"), jobs.ErrNotFound)
		require.NoError(t, tx.Rollback())

		tx = r.begin()
		require.NoError(t, r.EnqueueTx(ctx, tx, later("never seen")))
		require.NoError(t, r.WithdrawTx(ctx, tx, "j", "withdrawn", "added again", "never seen", "absent"))
		require.NoError(t, r.EnqueueTx(ctx, tx, later("added again")))
		require.NoError(t, tx.Commit())
		r.clock.Advance(day)
		assert.ElementsMatch(t, []string{"rolled back  1h", "added again  1h"}, r.served())
	})
}
