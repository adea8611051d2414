package sqlstore

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

func schemaOf(t *testing.T, s *Store) map[string]int {
	reader := &session{store: s, ctx: ctx, db: s.reader}
	schema := reader.tally("SELECT sql, 1 FROM sqlite_schema WHERE sql IS NOT NULL")
	require.NoError(t, reader.err)
	return schema
}

// testdata/v1.db was written with schema version 1, from Monday 2027-01-04 to
// Wednesday. It is never made again: every later release must carry on from it.
func TestUpgradeFromVersion1(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata")))
	store := open(t, filepath.Join(dir, "v1.db"))
	assert.Equal(t, schemaOf(t, open(t, filepath.Join(dir, "new.db"))), schemaOf(t, store), "a released migration was edited")

	clock := fakeclock.New(time.Date(2027, 1, 6, 0, 0, 0, 0, time.UTC))
	s := jobs.NewScheduler(store, jobs.WithClock(clock))
	for _, handler := range []string{"ok", "fail"} {
		s.Handle(handler, func(context.Context, jobs.Run) error { return nil })
	}
	running, stop := context.WithCancel(ctx)
	done := make(chan error)
	go func() { done <- s.Run(running) }()
	require.NoError(t, s.WaitStarted(ctx))
	shards, err := s.HandedOff(ctx, jobs.HandedOffQuery{App: "billing"})
	require.NoError(t, err)
	require.Len(t, shards, 3)
	for _, shard := range shards {
		_, err := s.Complete(ctx, jobs.Result{AttemptID: shard.ID, State: jobs.Succeeded})
		require.NoError(t, err)
	}
	clock.Advance(5 * 24 * time.Hour)
	stop()
	require.NoError(t, <-done)

	page, err := s.Runs(ctx, jobs.RunQuery{States: []jobs.State{jobs.Succeeded}})
	require.NoError(t, err)
	successes := map[string]int{}
	for _, run := range page.Runs {
		successes[run.Job]++
	}
	assert.Equal(t, map[string]int{"nightly": 5, "child": 5, "flaky": 1, "wide": 1}, successes)
	record, err := s.Records("users").Get(ctx, "admin")
	require.NoError(t, err)
	assert.Equal(t, "kept", string(record.Value))
}
