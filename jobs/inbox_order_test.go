package jobs_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	steps "github.com/punctual/punctual/jobs/internal/book" // an example has the name book
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/node"
	"github.com/punctual/punctual/jobs/internal/settle"
)

// A step on a run, from whichever part of the scheduler, comes after what transactions
// have committed for the run's key. No node runs here, so nothing else files the inbox.
func TestWhatIsCommittedForAKeyGoesBeforeAnyStepOnItsRun(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.handle("later", func(context.Context, jobs.Run) error { return jobs.Postpone(time.Hour) })
		r.put(job("withdrawn", "later"), job("digest", "later"))
		r.enqueue(jobs.Request{Job: "withdrawn", Key: "k"}, jobs.Request{Job: "digest", Key: "k"})
		withdrawn, digest := r.runs("withdrawn")[0].ID, r.runs("digest")[0].ID
		r.stop()

		tx := r.begin()
		require.NoError(t, r.WithdrawTx(ctx, tx, "withdrawn", "k"))
		require.NoError(t, tx.Commit())
		assert.ErrorIs(t, r.Cancel(ctx, withdrawn), jobs.ErrEnded)
		assert.Equal(t, "withdrawn", r.getRun(withdrawn).Message)

		onDigest := func(apply func(*ledger.Ledger)) {
			require.NoError(t, (*node.Scheduler)(r.Scheduler).Host().Commit([]steps.Step{{RunID: digest, Apply: apply}}))
		}
		onDigest(func(l *ledger.Ledger) { l.Start(l.Runs.Open(digest), "doomed node") })
		tx = r.begin()
		require.NoError(t, r.EnqueueTx(ctx, tx, jobs.Request{Job: "digest", Key: "k", KeepFirst: true}))
		require.NoError(t, tx.Commit())
		onDigest(func(l *ledger.Ledger) {
			settle.Abandon(l, digest, "doomed node", settle.Outcome{State: jobs.Interrupted})
		})
		assert.Equal(t, 1, r.get("digest").Requests, "the request came while only an attempt was running")
	})
}
