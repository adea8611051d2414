//go:build unix

package clustertest

import (
	"fmt"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
)

const shortLease = "-lease=2s"

func TestRepeatedKills(t *testing.T) {
	t.Parallel()
	c := newCluster(t, pgtest.URL(t))
	for _, name := range []string{"a", "b", "c"} {
		c.start(name)
	}
	tickers := c.startTickers(20)
	for round := range 3 {
		id, victim := c.begin(jobs.Job{Name: fmt.Sprint("long", round), Handler: "hang"})
		killed := time.Now()
		c.signal(victim, syscall.SIGKILL)
		c.start(fmt.Sprint("new", round))

		run := c.awaitEnd(id)
		attempts, err := c.Attempts(ctx, id)
		require.NoError(t, err)
		require.Len(t, attempts, 2)
		assert.Equal(t, []any{jobs.Interrupted, victim, jobs.Succeeded}, []any{attempts[0].State, attempts[0].Node, run.State})
		assert.Less(t, attempts[1].Started.Sub(killed), 7*time.Second)
		t.Log("resumed after", attempts[1].Started.Sub(killed))
	}
	var worst time.Duration
	for _, run := range tickers.check() {
		worst = max(worst, run.Started.Sub(run.Planned))
	}
	t.Log("the latest start of any other run:", worst)
	assert.Less(t, worst, 3*time.Second, "other jobs did not wait for the recovery")
}

func TestKilledOnSQLite(t *testing.T) {
	t.Parallel()
	c := newCluster(t, filepath.Join(t.TempDir(), "jobs.db"))
	c.start("first", shortLease)
	tickers := c.startTickers(10)
	again, _ := c.begin(jobs.Job{Name: "again", Handler: "hang"})
	once, _ := c.begin(jobs.Job{Name: "once", Handler: "hang", AtMostOnce: true, Attempts: 3})
	c.signal("first", syscall.SIGKILL)
	c.start("second", shortLease)
	c.start("third", shortLease)
	assert.Equal(t, jobs.Succeeded, c.awaitEnd(again).State)
	failed := c.awaitEnd(once)
	assert.Equal(t, jobs.Failed, failed.State)
	assert.Contains(t, failed.Message, "at most once")
	tickers.check()
	assert.Len(t, c.said("start once"), 1)
}

func TestFrozenNodeCannotOverwrite(t *testing.T) {
	t.Parallel()
	c := newCluster(t, pgtest.URL(t))
	c.start("frozen", shortLease)
	id, _ := c.begin(jobs.Job{Name: "long", Handler: "hang"})
	stillOpen, _ := c.begin(jobs.Job{Name: "longer", Handler: "hang", Params: "always"})
	c.start("successor", shortLease)
	tickers := c.startTickers(10)
	c.awaitLine("start tick")
	c.signal("frozen", syscall.SIGSTOP)
	settled := c.awaitEnd(id)
	assert.Equal(t, "by successor", settled.Message)

	c.awaitLine("successor: start longer")
	c.signal("successor", syscall.SIGTERM)
	c.await("draining", func() bool { nodes, _ := c.Nodes(ctx); return len(nodes) == 1 && nodes[0].Draining })

	c.signal("frozen", syscall.SIGCONT)
	assert.Equal(t, "frozen", c.awaitLine("canceled long "+jobs.ErrLeaseLost.Error()))
	c.awaitLine("joined again")
	later, node := c.begin(jobs.Job{Name: "later", Handler: "sleep"})
	assert.Equal(t, "frozen", node)
	c.awaitEnd(later) // so the stale outcomes, which are ahead of it, have been tried
	assert.Equal(t, settled, c.awaitEnd(id))
	require.NoError(t, c.Cancel(ctx, stillOpen))
	assert.Equal(t, "by successor", c.awaitEnd(stillOpen).Message)
	tickers.check()
}

func TestDatabaseRestart(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	c := newCluster(t, server.URL(t))
	for _, name := range []string{"a", "b", "c"} {
		c.start(name)
	}
	before, err := c.Nodes(ctx)
	require.NoError(t, err)
	tickers := c.startTickers(20)
	c.awaitLine("start tick")
	require.NoError(t, server.Crash())
	require.NoError(t, server.Start())
	tickers.check()

	id, _ := c.begin(jobs.Job{Name: "long", Handler: "sleep", Params: "6s"})
	require.NoError(t, server.Crash())
	time.Sleep(6 * time.Second) // the outage itself: every lease expires
	require.NoError(t, server.Start())
	run := c.awaitEnd(id)
	assert.Equal(t, []any{jobs.Succeeded, 2}, []any{run.State, run.Attempt}, "a node with no lease gives up its work")
	tickers.check()

	after, err := c.Nodes(ctx)
	require.NoError(t, err)
	assert.True(t, slices.EqualFunc(before, after, func(a, b jobs.Node) bool { return a.Started.Equal(b.Started) }), "%v became %v", before, after)
	assert.Empty(t, c.said("dead"))
}

func TestDrainingNodeKeepsItsLease(t *testing.T) {
	t.Parallel()
	c := newCluster(t, pgtest.URL(t))
	c.start("leaving", shortLease)
	id, _ := c.begin(jobs.Job{Name: "long", Handler: "sleep", Params: "6s"})
	c.signal("leaving", syscall.SIGTERM)
	c.start("staying", shortLease)
	c.await("draining", func() bool { nodes, _ := c.Nodes(ctx); return len(nodes) == 2 && nodes[0].Draining })
	_, node := c.begin(jobs.Job{Name: "new", Handler: "sleep"})
	assert.Equal(t, "staying", node)
	require.NoError(t, c.nodes["leaving"].wait())

	run := c.awaitEnd(id)
	assert.Equal(t, []any{jobs.Succeeded, 1, "by leaving"}, []any{run.State, run.Attempt, run.Message})
	nodes, err := c.Nodes(ctx)
	require.NoError(t, err)
	assert.Len(t, nodes, 1)
}

func TestSkewedClocks(t *testing.T) {
	t.Parallel()
	c := newCluster(t, pgtest.URL(t))
	tickers := c.startTickers(10)
	c.start("behind", "-skew=-1h", shortLease)
	id, _ := c.begin(jobs.Job{Name: "long", Handler: "sleep", Params: "4s"})
	c.start("ahead", "-skew=1h", shortLease)
	assert.Equal(t, 1, c.awaitEnd(id).Attempt)
	c.signal("behind", syscall.SIGTERM)
	c.awaitLine("ahead: start tick")
	for _, run := range tickers.check() {
		require.WithinRange(t, run.Started, run.Planned, run.Ended)
		require.WithinRange(t, run.Ended, run.Started, time.Now())
	}
	assert.Empty(t, c.said("dead"))
}

func TestCancelReachesAnotherProcess(t *testing.T) {
	t.Parallel()
	c := newCluster(t, pgtest.URL(t))
	c.start("a")
	id, _ := c.begin(jobs.Job{Name: "long", Handler: "sleep", Params: "1h", Attempts: 3})
	require.NoError(t, c.Cancel(ctx, id))
	run := c.awaitEnd(id)
	assert.Equal(t, []any{jobs.Canceled, 1}, []any{run.State, run.Attempt})
}
