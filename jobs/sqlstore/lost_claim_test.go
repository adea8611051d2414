package sqlstore

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
)

func TestANodeNoticesThatACrashHasLostItsClaim(t *testing.T) { loseAClaim(t, false) }

func TestAnAtMostOnceRequestWhoseClaimIsLostDoesNotStartAgain(t *testing.T) { loseAClaim(t, true) }

func loseAClaim(t *testing.T, atMostOnce bool) {
	t.Parallel()
	server := pgtest.Start(t)
	target := server.URL(t)
	for _, query := range []string{"ALTER SYSTEM SET synchronous_commit = off", "ALTER SYSTEM SET wal_writer_delay = '10s'", "SELECT pg_reload_conf()"} {
		require.NoError(t, server.Exec("postgres", query))
	}
	// With this lease, neither the outage nor a lost renewal is what cancels the handler.
	n := startNode(t, target, jobs.WithLease(10*time.Minute))
	type call struct {
		ctx context.Context
		run jobs.Run
	}
	calls := make(chan call, 10)
	n.Handle("hold", func(ctx context.Context, run jobs.Run) error {
		calls <- call{ctx, run}
		select {
		case <-ctx.Done():
		case <-t.Context().Done():
		}
		return ctx.Err()
	})
	require.NoError(t, n.Put(ctx, jobs.Job{Name: "j", Handler: "hold", Concurrency: 1, AtMostOnce: atMostOnce}))

	// PostgreSQL may happen to flush the claim, and the test then tries again.
	for range 5 {
		require.NoError(t, n.Enqueue(ctx, jobs.Request{Job: "j", Key: "k", At: time.Now().Add(time.Second)}))
		require.NoError(t, server.Exec("postgres", "CHECKPOINT"))
		first := <-calls
		require.NoError(t, server.Crash())
		require.NoError(t, server.Start())

		var err error
		require.Eventually(t, func() bool {
			_, err = n.GetRun(ctx, first.run.ID)
			return err == nil || errors.Is(err, jobs.ErrNotFound)
		}, patience, 10*time.Millisecond)
		if err == nil {
			require.NoError(t, n.Cancel(ctx, first.run.ID))
			continue
		}
		if atMostOnce {
			require.Eventually(t, func() bool { return len(runsOf(t, n.Scheduler, "j", jobs.Missed)) == 1 }, patience, 10*time.Millisecond)
			assert.ErrorIs(t, context.Cause(first.ctx), jobs.ErrLeaseLost)
			assert.Empty(t, calls)
			return
		}
		select {
		case second := <-calls:
			assert.ErrorIs(t, context.Cause(first.ctx), jobs.ErrLeaseLost, "the first handler goes on beside the second")
			assert.NoError(t, second.ctx.Err())
		case <-time.After(patience):
			t.Fatal("the request did not start again:", n.log.String())
		}
		return
	}
	t.Fatal("no crash lost the claim")
}
