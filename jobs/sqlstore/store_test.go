package sqlstore

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// What a store does for a scheduler is tested on both databases in package jobs.

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

var ctx = context.Background()

func onBoth(t *testing.T, test func(t *testing.T, target string)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "jobs.db")) })
	t.Run("postgres", func(t *testing.T) { test(t, pgtest.URL(t)) })
}

func open(t *testing.T, target string) *Store {
	s, err := Open(ctx, target)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

func execute(t *testing.T, s *Store, query string, args ...any) {
	_, err := s.writer.ExecContext(ctx, query, args...)
	require.NoError(t, err)
}

func TestNodesStartTogether(t *testing.T) {
	onBoth(t, func(t *testing.T, target string) {
		var nodes sync.WaitGroup
		for i := range 8 {
			nodes.Go(func() {
				if s, err := Open(ctx, target); assert.NoError(t, err) {
					defer s.Close()
					assert.NoError(t, jobs.NewScheduler(s).Put(ctx, jobs.Job{Name: "shared", Handler: "h"}, jobs.Job{Name: fmt.Sprint(i), Handler: "h"}))
				}
			})
		}
		nodes.Wait()
		counts, err := jobs.NewScheduler(open(t, target)).Counts(ctx, nil)
		require.NoError(t, err)
		assert.Equal(t, 9, counts.Jobs)
	})
}

func TestNewerSchemaIsRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, target string) {
		execute(t, open(t, target), "INSERT INTO "+versionTable+" (version_id, is_applied) VALUES (99, true)")
		_, err := Open(ctx, target)
		assert.ErrorIs(t, err, ErrNewerSchema)
		assert.ErrorContains(t, err, "version 99")
	})
}

func TestFileThatIsNoDatabase(t *testing.T) {
	path, content := filepath.Join(t.TempDir(), "notes.txt"), strings.Repeat("my notes\n", 1000)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	_, err := Open(ctx, path)
	assert.ErrorContains(t, err, "notes.txt: file is not a database")
	after, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, content, string(after))
}

func TestWrongPasswordIsNotShown(t *testing.T) {
	_, err := Open(ctx, strings.Replace(pgtest.URL(t), "postgres:", "POSTGRES:", 1)+"&password=secret")
	require.ErrorContains(t, err, "authentication failed")
	assert.NotContains(t, err.Error(), "secret")
}

func TestAnyPathIsAPrivateFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new dir", "任务 #1 100%.db")
	open(t, path+"\n")
	info, err := os.Stat(path)
	require.NoError(t, err)
	if runtime.GOOS != "windows" {
		assert.Equal(t, os.FileMode(0o600), info.Mode())
	}
}

// SQLite fails at its page limit as it does on a full disk.
func TestFullDiskLosesNothing(t *testing.T) {
	store := open(t, filepath.Join(t.TempDir(), "jobs.db"))
	logged := make(lines, 100)
	s := jobs.NewScheduler(store, jobs.WithLogger(slog.New(slog.NewTextHandler(logged, nil))))
	big, calls := strings.Repeat("x", 16<<10), make(chan jobs.Run, 2)
	s.Handle("h", func(ctx context.Context, run jobs.Run) error { calls <- run; jobs.SetMessage(ctx, big); return nil })
	require.NoError(t, s.Put(ctx, jobs.Job{Name: "kept", Handler: "h", Triggers: []jobs.Trigger{jobs.At(time.Now())}}))
	execute(t, store, "PRAGMA max_page_count = 1")

	assert.ErrorContains(t, s.Put(ctx, jobs.Job{Name: "small", Handler: "h"}, jobs.Job{Name: "big", Handler: "h", Params: big}), "disk is full")
	running, stop := context.WithCancel(ctx)
	done := make(chan error)
	go func() { done <- s.Run(running) }()
	assert.Regexp(t, "cannot store outcomes.*disk is full", <-logged)
	execute(t, store, "PRAGMA max_page_count = 100000")
	assert.Contains(t, <-logged, "can store outcomes again")
	stop()
	require.NoError(t, <-done)

	run, err := s.GetRun(ctx, (<-calls).ID)
	require.NoError(t, err)
	assert.Equal(t, []any{jobs.Succeeded, 1, big}, []any{run.State, run.Attempt, run.Message})
	_, err = s.Get(ctx, "small")
	assert.ErrorIs(t, err, jobs.ErrNotFound)
}

type lines chan string

func (l lines) Write(line []byte) (int, error) { l <- string(line); return len(line), nil }

func TestStalledTransactionLosesItsLocks(t *testing.T) {
	t.Parallel()
	store := open(t, pgtest.URL(t))
	s := jobs.NewScheduler(store)
	require.NoError(t, s.Put(ctx, jobs.Job{Name: "job", Handler: "h"}))
	err := storage.Of(store).Write(ctx, func(tx storage.Tx) error {
		require.Len(t, tx.LockSchedules([]int64{tx.JobsByName([]string{"job"})[0].ID}), 1)
		_, err := s.RunNow(ctx, "job") // needs the same lock
		assert.NoError(t, err)
		return nil
	})
	assert.Error(t, err)
}

func TestBusyWriterLetsAnotherProcessIn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "jobs.db")
	busy, other := open(t, path), open(t, path)
	writing, stop := context.WithCancel(ctx)
	var writers sync.WaitGroup
	for range 3 {
		writers.Go(func() {
			for writing.Err() == nil {
				assert.NoError(t, storage.Of(busy).Write(ctx, func(storage.Tx) error { time.Sleep(50 * time.Millisecond); return nil }))
			}
		})
	}
	defer writers.Wait()
	defer stop()
	for range 5 {
		require.NoError(t, storage.Of(busy).Write(ctx, func(storage.Tx) error { return nil })) // the others are now under way
		lease, cancel := context.WithTimeout(ctx, 5*time.Second)
		assert.NoError(t, storage.Of(other).WriteLease(lease, func(storage.Tx) error { return nil }))
		cancel()
	}
}

func TestUnreadableJobHoldsUpNoOther(t *testing.T) {
	onBoth(t, func(t *testing.T, target string) {
		store, failures := open(t, target), make(chan errorhandling.Failure, 10)
		s := jobs.NewScheduler(store, jobs.WithErrorHandler(func(f errorhandling.Failure) { failures <- f }))
		now := []jobs.Trigger{jobs.At(time.Now()).In("Europe/Rome")}
		require.NoError(t, s.Put(ctx, jobs.Job{Name: "bad", Handler: "h", Triggers: now}, jobs.Job{Name: "good", Handler: "h", Triggers: now}))
		execute(t, store, "UPDATE punctual_jobs SET spec = replace(spec, 'Rome', 'Atlantis') WHERE name = 'bad'")
		running, stop := context.WithCancel(ctx)
		defer stop()
		s.Handle("h", func(_ context.Context, run jobs.Run) error { assert.Equal(t, "good", run.Job); stop(); return nil })
		require.NoError(t, s.Run(running))
		assert.ErrorContains(t, (<-failures).Err, "Atlantis")
		assert.Empty(t, failures)
	})
}

func TestCallsRightAfterARestartSucceed(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	s := jobs.NewScheduler(open(t, server.URL(t)))
	for round := range 3 {
		require.NoError(t, s.Put(ctx, jobs.Job{Name: fmt.Sprint(round), Handler: "h"}))
		_, err := s.Get(ctx, "0")
		require.NoError(t, err)
		require.NoError(t, server.Crash())
		require.NoError(t, server.Start())
	}
}
