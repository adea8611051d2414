package sqlstore

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
)

func countJobs(t require.TestingT, path string) int {
	store, err := Open(ctx, path)
	require.NoError(t, err)
	defer store.Close()
	counts, err := jobs.NewScheduler(store).Counts(ctx, nil)
	require.NoError(t, err)
	return counts.Jobs
}

func someJobs(prefix string, n int) (list []jobs.Job) {
	for i := range n {
		list = append(list, jobs.Job{Name: fmt.Sprint(prefix, i), Handler: "h"})
	}
	return list
}

func TestBackupIsOfOneMoment(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	live := filepath.Join(dir, "jobs.db")
	s := jobs.NewScheduler(open(t, live))
	require.NoError(t, s.Put(ctx, someJobs("first", 300)...))
	writing, stop := context.WithCancel(ctx)
	var writer sync.WaitGroup
	defer writer.Wait()
	defer stop()
	writer.Go(func() {
		for i := 0; writing.Err() == nil; i++ {
			assert.NoError(t, s.Put(ctx, someJobs(fmt.Sprint(i, "-"), 10)...))
		}
	})
	for i := range 3 {
		file := filepath.Join(dir, fmt.Sprintf("it's copy #%d?.db", i))
		require.NoError(t, Backup(ctx, live, file))
		info, err := os.Stat(file)
		require.NoError(t, err)
		if runtime.GOOS != "windows" {
			assert.Equal(t, os.FileMode(0o600), info.Mode())
		}
		count := countJobs(t, file)
		assert.GreaterOrEqual(t, count, 300)
		assert.Zero(t, count%10)
	}
}

func TestFailedBackupChangesNothing(t *testing.T) {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	open(t, in("jobs.db"))
	require.NoError(t, os.WriteFile(in("notes.txt"), []byte("my notes, which are no database"), 0o600))
	require.NoError(t, os.WriteFile(in("empty.db"), nil, 0o600))
	before, err := filepath.Glob(in("*"))
	require.NoError(t, err)

	assert.ErrorIs(t, Backup(ctx, in("absent.db"), in("copy.db")), fs.ErrNotExist)
	assert.ErrorIs(t, Backup(ctx, in("jobs.db"), in("jobs.db")), fs.ErrExist)
	assert.ErrorIs(t, Backup(ctx, in("jobs.db"), in("notes.txt")), fs.ErrExist)
	assert.ErrorContains(t, Backup(ctx, in("jobs.db"), in("jobs.db-journal")), "itself uses")
	assert.ErrorContains(t, Backup(ctx, in("notes.txt"), in("copy.db")), "not a database")
	assert.ErrorContains(t, Backup(ctx, in("empty.db"), in("copy.db")), "none of Punctual's tables")
	assert.ErrorContains(t, Backup(ctx, pgtest.URL(t), in("copy.db")), "none of Punctual's tables")
	after, err := filepath.Glob(in("*"))
	require.NoError(t, err)
	assert.Equal(t, before, after)
}

func TestBackupOfAnIdleOldDatabaseLeavesItOld(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata")))
	old, file := filepath.Join(dir, "v1.db"), filepath.Join(dir, "copy.db")
	require.NoError(t, Backup(ctx, old, file))
	assert.Equal(t, 5, countJobs(t, file))
	want, err := os.ReadFile("testdata/v1.db")
	require.NoError(t, err)
	got, err := os.ReadFile(old)
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestIdleDatabaseIsWholeInItsMainFile(t *testing.T) {
	t.Parallel()
	live := filepath.Join(t.TempDir(), "jobs.db")
	s := jobs.NewScheduler(open(t, live))
	runNode(t, s)
	require.NoError(t, s.Put(ctx, someJobs("job", 307)...))
	assert.EventuallyWithT(t, func(c *assert.CollectT) {
		content, err := os.ReadFile(live)
		require.NoError(c, err)
		file := filepath.Join(t.TempDir(), "copy.db")
		require.NoError(c, os.WriteFile(file, content, 0o600))
		assert.Equal(c, 307, countJobs(c, file))
	}, 20*time.Second, checkpointDelay/2)
}

func TestFileReplacedUnderAStoreIsNotWritten(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be replaced")
	}
	dir := t.TempDir()
	live, file := filepath.Join(dir, "jobs.db"), filepath.Join(dir, "copy.db")
	s := jobs.NewScheduler(open(t, live))
	require.NoError(t, Backup(ctx, live, file))
	require.NoError(t, s.Ping(ctx))
	require.NoError(t, os.Rename(file, live))
	assert.ErrorContains(t, s.Ping(ctx), "replaced or removed")
	assert.ErrorContains(t, s.Put(ctx, someJobs("lost", 1)...), "replaced or removed")
}
