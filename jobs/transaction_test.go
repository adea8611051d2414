package jobs_test

import (
	"context"
	"database/sql"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
)

// begin starts a transaction as the application would, on a connection of its own.
func (r *rig) begin() *sql.Tx {
	tx, err := r.app.BeginTx(r.t.Context(), nil)
	require.NoError(r.t, err)
	return tx
}

func (r *rig) commit(requests ...jobs.Request) {
	tx := r.begin()
	require.NoError(r.t, r.EnqueueTx(ctx, tx, requests...))
	require.NoError(r.t, tx.Commit())
}

func TestEnqueueTxGoesWithTheCaller(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(job("j", "ok"))
		tx := r.begin()
		assert.ErrorIs(t, r.EnqueueTx(ctx, tx, append(many("j", 120, "refused"), jobs.Request{Job: "absent"})...), jobs.ErrNotFound)
		require.NoError(t, tx.Commit())
		tx = r.begin()
		require.NoError(t, r.EnqueueTx(ctx, tx, jobs.Request{Job: "j", Params: "rolled back"}))
		require.NoError(t, tx.Rollback())
		r.commit(append(many("j", 120, "now"), jobs.Request{Job: "j", Key: "k", Params: "it's $1?", At: start.Add(time.Hour)})...)
		r.clock.Advance(day)
		assert.Equal(t, append(slices.Repeat([]string{" now 0s"}, 120), "k it's $1? 1h"), r.served())
	})
}

func TestATransactionOnAnotherStoreIsRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.put(job("j", "ok"))
		target := filepath.Join(t.TempDir(), "other.db")
		if filepath.Ext(r.target) != ".db" {
			target = pgtest.URL(t)
		}
		tx := newRig(t, target).begin()
		assert.ErrorContains(t, r.EnqueueTx(ctx, tx, jobs.Request{Job: "j"}), "on the store's database")
		assert.ErrorContains(t, r.WithdrawTx(ctx, tx, "j", "key"), "on the store's database")
		require.NoError(t, tx.Rollback())
	})
}

func TestKeysKeepTheOrderOfCommits(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.stop() // so that no node has seen the commits
		r.put(job("j", "ok"), job("deleted", "ok"))
		keyed := func(key, params string) jobs.Request { return jobs.Request{Job: "j", Key: key, Params: params} }
		r.commit(keyed("a", "old"), keyed("withdrawn", "old"), jobs.Request{Job: "deleted"})
		r.enqueue(keyed("a", "new"), keyed("b", "old"))
		r.commit(keyed("withdrawn", "new"))
		assert.Equal(t, 1, r.withdraw("j", "withdrawn"))
		r.commit(keyed("b", "new"))
		require.NoError(t, r.Delete(ctx, "deleted"))
		r.put(job("deleted", "ok"))
		r.down(0)
		assert.ElementsMatch(t, []string{"a new 0s", "b new 0s"}, r.served())
	})
}

func TestAnOpenTransactionHoldsUpNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, pgtest.URL(t))
	r.put(job("j", "ok", jobs.Every(time.Hour)), job("deleted", "ok"))
	r.enqueue(jobs.Request{Job: "j", Key: "k", Params: "first", At: start.Add(time.Minute)})
	conn, err := pgx.Connect(ctx, r.target)
	require.NoError(t, err)
	defer conn.Close(ctx)
	tx, err := conn.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.Serializable})
	require.NoError(t, err)
	require.NoError(t, r.EnqueuePgx(ctx, tx, jobs.Request{Job: "j", Key: "k", Params: "held"}, jobs.Request{Job: "deleted"}))

	r.clock.Advance(time.Hour)
	r.enqueue(jobs.Request{Job: "j", Key: "k", At: start.Add(day)})
	assert.Equal(t, 1, r.withdraw("j", "k"))
	require.NoError(t, r.Delete(ctx, "deleted"))
	require.NoError(t, tx.Commit(ctx))
	r.clock.Advance(0)
	assert.Equal(t, []string{"k first 1m", "  1h", "k held 1h"}, r.served())
}

func TestEnqueueTxOnTheServersClock(t *testing.T) {
	t.Parallel()
	for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeSimpleProtocol} {
		target := pgtest.URL(t)
		s, called := jobs.NewScheduler(openStore(t, target)), make(chan jobs.Run, 1)
		s.Handle("h", func(_ context.Context, run jobs.Run) error { called <- run; return nil })
		run(t, s)
		config, err := pgx.ParseConfig(target)
		require.NoError(t, err)
		config.DefaultQueryExecMode = mode
		conn, err := pgx.ConnectConfig(ctx, config)
		require.NoError(t, err)
		defer conn.Close(ctx)
		tx, err := conn.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead})
		require.NoError(t, err)
		_, err = tx.Exec(ctx, "SELECT 1")
		require.NoError(t, err)
		require.NoError(t, s.Put(ctx, job("newer than the snapshot", "h")))

		before := time.Now().Truncate(time.Microsecond)
		require.NoError(t, s.EnqueuePgx(ctx, tx, jobs.Request{Job: "newer than the snapshot"}))
		after := time.Now()
		require.NoError(t, tx.Commit(ctx))
		assert.WithinRange(t, (<-called).Planned, before, after)
	}
}
