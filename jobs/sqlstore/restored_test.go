package sqlstore

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/storage"
)

func TestNodeMarksADatabaseThatHasLostItsRenewal(t *testing.T) {
	t.Parallel()
	const warning = "the database is a restored copy"
	n := startNode(t, pgtest.URL(t), jobs.WithLease(2*time.Second))
	lastRestore := func() (restore storage.Restore) {
		require.NoError(t, n.store.read(ctx, func(s *session) error { restore = s.whereabouts().restore; return nil }))
		return restore
	}
	_, err := n.store.writer.ExecContext(ctx, "UPDATE punctual_nodes SET dead = 1")
	require.NoError(t, err)
	n.awaitRenewal()
	n.awaitRenewal()
	assert.Zero(t, lastRestore(), "a node that was declared dead is no sign of a restore")

	_, err = n.store.writer.ExecContext(ctx, "UPDATE punctual_nodes SET seen_at = seen_at - 1") // as after a failover
	require.NoError(t, err)
	require.EventuallyWithT(t, func(t *assert.CollectT) { assert.Contains(t, n.log.String(), warning) }, patience, 10*time.Millisecond)
	assert.NotZero(t, lastRestore().Resumed)
}

func TestRestoreFollowsAClockThatIsSetBack(t *testing.T) {
	now := time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)
	ahead := now.AddDate(1, 0, 0)
	w := whereabouts{here: "file", hasHome: true}.updated(ahead, true)
	assert.Equal(t, storage.Restore{Opened: ahead, Resumed: ahead}, w.restore)
	assert.Equal(t, storage.Restore{Opened: now, Resumed: now}, w.updated(now, true).restore)
}
