package main

import (
	"context"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/sqlstore"
)

func TestACentersOwnWorkerIsForOneMachine(t *testing.T) {
	db := filepath.Join(t.TempDir(), "jobs.db")
	store, err := sqlstore.Open(t.Context(), db)
	require.NoError(t, err)
	defer store.Close()
	quiet := slog.New(slog.DiscardHandler)
	scheduler := jobs.NewScheduler(store, jobs.WithNodeName("elsewhere:1"), jobs.WithLogger(quiet))
	other, err := center.New(t.Context(), scheduler, center.WithLogger(quiet))
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- other.Run(ctx) }()
	defer func() { stop(); assert.NoError(t, <-stopped) }()
	require.Eventually(t, func() bool {
		nodes, _ := scheduler.Nodes(ctx)
		return len(nodes) == 1 && nodes[0].Remote
	}, time.Minute, 10*time.Millisecond)

	file := fileOf(t, "worker.yaml", "{app: ops, handlers: {a: {command: ls}}}")
	assert.Contains(t, commandFails(t, "serve", "--db", db, "--listen", "127.0.0.1:0", "--worker", file), "the center elsewhere:1 uses this database too")
}
