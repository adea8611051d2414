package sqlstore

import (
	"database/sql"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

// A meter counts the blocks that a database reads for stretches of work.
type meter struct {
	t        *testing.T
	target   string
	observer *sql.DB
	clock    *fakeclock.Clock
	soFar    int
}

func newMeter(t *testing.T, target string) *meter {
	return &meter{t: t, target: target, observer: connect(t, target), clock: fakeclock.New(time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC))}
}

// blocksFor gives work a node and connections of its own, as a connection reports what it has read when it ends.
func (m *meter) blocksFor(name string, work func(n *node, db *sql.DB)) int {
	m.t.Run(name, func(t *testing.T) {
		n := startNode(t, m.target, jobs.WithClock(m.clock), jobs.WithLease(time.Minute))
		work(n, openDB(t, n.store))
	})
	for valueOf[int](m.t, m.observer, "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'punctual' AND datname = current_database()") > 0 {
		time.Sleep(10 * time.Millisecond)
	}
	before := m.soFar
	m.soFar = valueOf[int](m.t, m.observer, "SELECT sum(heap_blks_hit + heap_blks_read + idx_blks_hit + idx_blks_read) FROM pg_statio_user_tables")
	return m.soFar - before
}

func (n *node) commit(db *sql.DB, requests ...jobs.Request) {
	require.NoError(n.t, transact(db, sql.LevelDefault, func(tx *sql.Tx) error { return n.EnqueueTx(ctx, tx, requests...) }))
}

func TestARequestCostsTheSameHoweverManyJobsHaveSome(t *testing.T) {
	t.Parallel()
	const perJob = 3
	blocksPerRequest := func(jobCount int) int {
		m, list := newMeter(t, pgtest.URL(t)), someJobs("job", jobCount)
		m.blocksFor("put", func(n *node, _ *sql.DB) { require.NoError(t, n.Put(ctx, list...)) })
		return m.blocksFor("serve", func(n *node, db *sql.DB) {
			for range perJob {
				n.commit(db, collect(list, func(j jobs.Job) jobs.Request { return jobs.Request{Job: j.Name} })...)
			}
			m.clock.Advance(0)
			assert.Len(t, n.calls, perJob*jobCount)
		}) / perJob / jobCount
	}
	// Fewer jobs fit in one transaction of the node's, and their requests start without being stored.
	few, many := blocksPerRequest(1200), blocksPerRequest(4800)
	t.Logf("blocks per request: %d with 1,200 jobs, and %d with 4,800", few, many)
	assert.Less(t, many, few*3/2)
}

func TestOpenTransactionElsewhereDoesNotSlowTheInbox(t *testing.T) {
	t.Parallel()
	target := pgtest.Start(t).URL(t) + "&synchronous_commit=off" // the transaction is in the way of a whole server
	m := newMeter(t, target)
	tx, err := connect(t, target+"&application_name=report").BeginTx(ctx, nil)
	require.NoError(t, err)
	defer func() { assert.NoError(t, tx.Rollback()) }()
	_, err = tx.ExecContext(ctx, "SELECT txid_current()")
	require.NoError(t, err)
	m.blocksFor("notice", func(n *node, _ *sql.DB) {
		require.NoError(t, n.Put(ctx, jobs.Job{Name: "j", Handler: "h"}))
		for range 200 {
			mustExec(t, m.observer, "SELECT txid_current()")
		}
		n.awaitLog(`keeps PostgreSQL from removing old rows.*application 'report'`)
	})
	blocksFor := func(rounds, commitsPerRound int) int {
		return m.blocksFor(fmt.Sprint(rounds, " rounds"), func(n *node, db *sql.DB) {
			health, err := n.StoreHealth(ctx)
			require.NoError(t, err)
			require.Contains(t, health.Blocker, "report")
			// A new process trusts its bookmark of the inbox once it has watched the IDs for this long.
			require.Eventually(t, func() bool {
				_, err := n.Get(ctx, "j")
				n.store.inboxBookmark.mu.Lock()
				defer n.store.inboxBookmark.mu.Unlock()
				return err == nil && n.store.inboxBookmark.start > 0
			}, patience, commitMargin/4)
			for range rounds {
				for range commitsPerRound {
					n.commit(db, jobs.Request{Job: "j"})
				}
				require.NoError(t, n.Enqueue(ctx, slices.Repeat([]jobs.Request{{Job: "j"}}, commitsPerRound)...))
				m.clock.Advance(time.Second)
			}
			assert.Len(t, n.calls, 2*rounds*commitsPerRound)
		})
	}
	// What a new process reads to find its bookmarks is no cost of the runs.
	blocksPerRun := func() int { return (blocksFor(100, 2) - blocksFor(0, 0)) / 400 }
	early := blocksPerRun()
	blocksFor(10, 400)
	late := blocksPerRun()
	t.Logf("blocks per run: %d at first, and %d after 4,000 commits", early, late)
	assert.Less(t, late, early*3/2)
}
