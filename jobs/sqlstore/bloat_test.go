package sqlstore

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

func TestOpenTransactionElsewhereDoesNotSlowRuns(t *testing.T) {
	t.Parallel()
	const jobCount = 100
	target := pgtest.Start(t).URL(t) // the transaction is in the way of a whole server
	clock := fakeclock.New(time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC))
	list := someJobs("job", jobCount)
	for i := range list {
		list[i].Triggers = []jobs.Trigger{jobs.Every(time.Second)}
	}
	observer := connect(t, target)
	number := func(query string) int {
		_, rows := rowsOf(t, observer, query)
		n, err := strconv.Atoi(rows[0][0].String)
		require.NoError(t, err)
		return n
	}
	blocksSoFar := 0
	// A connection reports what it has read when it ends, so each stretch has its own node.
	blocksPerRun := func(seconds int, prepare func(*node)) int {
		t.Run(fmt.Sprint(seconds, " s"), func(t *testing.T) {
			prepare(startNode(t, target, jobs.WithClock(clock), jobs.WithLease(time.Minute)))
			clock.Advance(time.Duration(seconds) * time.Second)
		})
		for number("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'punctual'") > 0 {
			time.Sleep(10 * time.Millisecond)
		}
		before := blocksSoFar
		blocksSoFar = number("SELECT sum(heap_blks_hit + heap_blks_read + idx_blks_hit + idx_blks_read) FROM pg_statio_user_tables")
		return (blocksSoFar - before) / seconds / jobCount
	}
	notice := func(n *node) {
		health, err := n.StoreHealth(ctx)
		require.NoError(t, err)
		require.Contains(t, health.Blocker, "report")
	}

	tx, err := connect(t, target+"&application_name=report").BeginTx(ctx, nil)
	require.NoError(t, err)
	defer func() { assert.NoError(t, tx.Rollback()) }()
	_, err = tx.ExecContext(ctx, "SELECT txid_current()")
	require.NoError(t, err)
	blocksPerRun(1, func(n *node) {
		require.NoError(t, n.Put(ctx, list...))
		for range 200 {
			number("SELECT txid_current()")
		}
		n.awaitLog(`keeps PostgreSQL from removing old rows.*application 'report'`)
	})
	early := blocksPerRun(20, notice)
	blocksPerRun(120, notice)
	late := blocksPerRun(20, notice)
	t.Logf("blocks per run: %d at first, and %d after two minutes", early, late)
	assert.Less(t, late, early*3/2)
}
