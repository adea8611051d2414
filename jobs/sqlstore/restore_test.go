package sqlstore

import (
	"context"
	"math"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/storage"
)

func TestRestoreUnderALiveNode(t *testing.T) {
	t.Parallel()
	target := pgtest.URL(t)
	n := startNode(t, target, jobs.WithLease(2*time.Second))
	n.complete("edited", "first")
	began, release := make(chan jobs.Run, 2), make(chan struct{})
	n.Handle("slow", func(_ context.Context, run jobs.Run) error {
		began <- run
		<-release
		return nil
	})
	require.NoError(t, n.Put(ctx, jobs.Job{Name: "open", Handler: "slow", Triggers: []jobs.Trigger{jobs.At(time.Now())}}))
	open := <-began
	restore := pgtest.Dump(t, target)

	close(release)
	n.awaitSuccess(open.ID)
	n.complete("edited", "lost")
	refund := n.complete("refund", "")
	lost, err := n.Get(ctx, "refund")
	require.NoError(t, err)
	n.awaitRenewal() // which the copy lacks
	restore()

	invoice := n.complete("invoice", "")
	assert.Equal(t, "invoice", n.lastCall().Job)
	assert.Greater(t, invoice.ID, refund.ID)
	added, err := n.Get(ctx, "invoice")
	require.NoError(t, err)
	assert.Greater(t, added.ID, lost.ID)
	n.complete("edited", "new")
	assert.Equal(t, "new", n.lastCall().Params)
	assert.Equal(t, 2, n.awaitSuccess(open.ID).Attempt, "the copy's open run is not left to a node that has forgotten it")
}

func TestRestoreThatKeepsTheLastRenewal(t *testing.T) {
	t.Parallel()
	target := pgtest.URL(t)
	n := startNode(t, target, jobs.WithLease(2*time.Second))
	began, release := make(chan jobs.Run, 3), make(chan struct{})
	n.Handle("pair", func(_ context.Context, run jobs.Run) error {
		began <- run
		if run.Job == "slow" {
			<-release
		}
		return nil
	})
	now := []jobs.Trigger{jobs.At(time.Now())}
	require.NoError(t, n.Put(ctx, jobs.Job{Name: "slow", Handler: "pair", Triggers: now}, jobs.Job{Name: "quick", Handler: "pair", Triggers: now}))
	slow, quick := <-began, <-began
	if slow.Job != "slow" {
		slow, quick = quick, slow
	}
	n.awaitSuccess(quick.ID)
	n.awaitRenewal()
	n.awaitRenewal()
	assert.NotContains(t, n.log.String(), "joined again", "neither a run that goes on nor one that has ended is a sign of a restore")

	require.Equal(t, 1, n.store.lease.Stats().MaxOpenConnections)
	leaseConn, err := n.store.lease.Conn(ctx) // no renewal while the test has it
	require.NoError(t, err)
	restore := pgtest.Dump(t, target)
	close(release)
	n.awaitSuccess(slow.ID)
	restore()
	require.NoError(t, leaseConn.Close())

	assert.Equal(t, 2, n.awaitSuccess(slow.ID).Attempt)
	assert.Equal(t, 1, n.awaitSuccess(quick.ID).Attempt)
}

func (n *node) awaitRenewal() {
	n.t.Helper()
	const query = "SELECT max(seen_at) FROM punctual_nodes"
	var before int64
	require.NoError(n.t, n.store.writer.QueryRowContext(ctx, query).Scan(&before))
	require.Eventually(n.t, func() bool {
		var seen int64
		return n.store.writer.QueryRowContext(ctx, query).Scan(&seen) == nil && seen > before
	}, patience, 10*time.Millisecond)
}

func drawIDs(t *testing.T, s *Store, n int) (runs, jobs []int64) {
	assert.NoError(t, storage.Of(s).Write(ctx, func(tx storage.Tx) error {
		runs, jobs = tx.NewRunIDs(n), tx.NewJobIDs(n)
		return nil
	}))
	return runs, jobs
}

// This test is not parallel, as it makes the process forget what it has seen.
func TestNewProcessOnAFreshDatabaseRepeatsNoRunID(t *testing.T) {
	for _, fresh := range []func() string{
		func() string { return filepath.Join(t.TempDir(), "jobs.db") },
		func() string { return pgtest.URL(t) },
	} {
		old, next := open(t, fresh()), open(t, fresh())
		runIDs.seen.Store(0)
		lost, _ := drawIDs(t, old, 1000)
		time.Sleep(time.Millisecond) // the clock's time for these IDs
		runIDs.seen.Store(0)
		jobIDs.seen.Store(0)
		runs, jobs := drawIDs(t, next, 1)
		assert.Greater(t, runs[0], slices.Max(lost))
		assert.Less(t, runs[0], int64(1<<53))
		assert.GreaterOrEqual(t, jobs[0], int64(time.Since(jobIDs.epoch)/time.Second)-60)
		assert.Less(t, jobs[0], int64(math.MaxInt32))
	}
}

func TestDrawsNeverOverlapAndHoldNoLock(t *testing.T) {
	t.Parallel()
	store := open(t, pgtest.URL(t))
	drawn := make(chan int64, 4*200)
	draw := func(lowest int64) error {
		return store.transact(ctx, store.writer, func(s *session) error {
			drawn <- s.draw("punctual_places", 10, lowest)
			return nil
		})
	}
	require.NoError(t, store.transact(ctx, store.lease, func(s *session) error {
		s.draw("punctual_places", 1, 1)
		return draw(1) // would wait for this transaction's end
	}))
	errs := make(chan error)
	for range 4 {
		go func() {
			errs <- store.transact(ctx, store.writer, func(s *session) error {
				for i := range int64(199) {
					drawn <- s.draw("punctual_places", 10, i*45)
				}
				return nil
			})
		}()
	}
	for range 4 {
		require.NoError(t, <-errs)
	}
	var ends []int64
	for len(drawn) > 0 {
		ends = append(ends, <-drawn)
	}
	slices.Sort(ends)
	for i := range ends[1:] {
		require.GreaterOrEqual(t, ends[i+1]-ends[i], int64(10))
	}
}
