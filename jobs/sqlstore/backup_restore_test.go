package sqlstore

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
)

func readFile(t *testing.T, path string) []byte {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

// filesIn returns the content of each file in a folder, by name.
func filesIn(t *testing.T, dir string) map[string]string {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		files[entry.Name()] = string(readFile(t, filepath.Join(dir, entry.Name())))
	}
	return files
}

// killedDatabase returns a database of 3 jobs as kill -9 leaves it, with the last of
// them only in its log, and a backup from when it had 2.
func killedDatabase(t *testing.T) (path, backup string) {
	live := filepath.Join(t.TempDir(), "jobs.db")
	backup = filepath.Join(t.TempDir(), "backup.db")
	store := open(t, live)
	store.checkpoints.close()
	s := jobs.NewScheduler(store)
	require.NoError(t, s.Put(ctx, someJobs("old", 2)...))
	require.NoError(t, Backup(ctx, live, backup))
	_, err := store.reader.ExecContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)")
	require.NoError(t, err)
	require.NoError(t, s.Put(ctx, someJobs("new", 1)...))
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Dir(live))))
	return filepath.Join(dir, "jobs.db"), backup
}

func TestRestoreKeepsWhatItReplaces(t *testing.T) {
	t.Parallel()
	path, backup := killedDatabase(t)
	kept, err := Restore(ctx, path, backup)
	require.NoError(t, err)
	assert.Equal(t, 2, countJobs(t, path))

	keptNext, err := Restore(ctx, path, kept)
	require.NoError(t, err)
	assert.Equal(t, 3, countJobs(t, path), "a restore can be undone")
	assert.Equal(t, 3, countJobs(t, kept))
	assert.Equal(t, 2, countJobs(t, keptNext))
}

func TestRestoreOfABadCopyChangesNothing(t *testing.T) {
	t.Parallel()
	path, backup := killedDatabase(t)
	before, good := filesIn(t, filepath.Dir(path)), readFile(t, backup)
	withContent := func(content []byte) string {
		file := filepath.Join(t.TempDir(), "copy.db")
		require.NoError(t, os.WriteFile(file, content, 0o600))
		return file
	}
	newer := withContent(good)
	_, err := connect(t, newer).ExecContext(ctx, "INSERT INTO "+versionTable+" (version_id, is_applied) VALUES (999, true)")
	require.NoError(t, err)
	wrongIndex := bytes.Clone(good)
	copy(wrongIndex[bytes.LastIndex(good, []byte("old1")):], "bad1")

	for file, want := range map[string]string{
		backup + ".absent":              "backup.db.absent",
		path:                            "the database itself",
		newer:                           "newer release",
		withContent(nil):                "none of Punctual's tables",
		withContent(good[:len(good)/2]): "malformed",
		withContent(wrongIndex):         "damaged",
		withContent([]byte("my notes, which are no database")): "not a database",
	} {
		_, err := Restore(ctx, path, file)
		assert.ErrorContains(t, err, want)
	}
	assert.Equal(t, before, filesIn(t, filepath.Dir(path)))
}

func TestRestoreRefusesADatabaseInUse(t *testing.T) {
	t.Parallel()
	path, backup := killedDatabase(t)
	s := jobs.NewScheduler(open(t, path))
	_, err := Restore(ctx, path, backup)
	assert.ErrorContains(t, err, "is in use")
	require.NoError(t, s.Put(ctx, someJobs("later", 1)...))
	assert.Equal(t, 4, countJobs(t, path))
	strays, err := filepath.Glob(path + ".*")
	require.NoError(t, err)
	assert.Empty(t, strays)
}

func TestRestoreOverADamagedDatabase(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func(path string) error{
		"overwritten": func(path string) error { return os.WriteFile(path, bytes.Repeat([]byte("junk"), 5000), 0o600) },
		"cut short":   func(path string) error { return os.Truncate(path, 5000) },
		"empty":       func(path string) error { return os.Truncate(path, 0) },
		"deleted":     os.Remove,
	} {
		path, backup := killedDatabase(t)
		require.NoError(t, damage(path))
		kept, err := Restore(ctx, path, backup)
		require.NoError(t, err, name)
		assert.Equal(t, 2, countJobs(t, path), name)
		var keptText string
		for file, content := range filesIn(t, filepath.Dir(path)) {
			if strings.HasPrefix(file, filepath.Base(kept)) {
				keptText += content
			}
		}
		assert.True(t, strings.Contains(keptText, "new0"), "%s: the last commit is kept", name)
	}
}

func TestRestoreToANewMachine(t *testing.T) {
	t.Parallel()
	_, backup := killedDatabase(t)
	path := filepath.Join(t.TempDir(), "not yet made", "jobs.db")
	kept, err := Restore(ctx, path, backup)
	require.NoError(t, err)
	assert.Empty(t, kept)
	assert.Equal(t, 2, countJobs(t, path))
}

func TestUpgradeCopiesTheFileFirst(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "jobs.db")
	require.NoError(t, os.WriteFile(path, readFile(t, "testdata/v1.db"), 0o600))
	versionOf := func(file string) (version int) {
		db := openToRead(file)
		defer db.Close()
		require.NoError(t, db.QueryRowContext(ctx, "SELECT max(version_id) FROM "+versionTable).Scan(&version))
		return version
	}
	file := path + ".version-1"

	require.NoError(t, os.MkdirAll(filepath.Join(file, "in the way"), 0o700))
	_, err := Open(ctx, path)
	assert.ErrorContains(t, err, "not upgraded")
	assert.Equal(t, 1, versionOf(path))
	require.NoError(t, os.RemoveAll(file))

	require.NoError(t, os.WriteFile(file, []byte("from an earlier upgrade"), 0o600))
	copies := make([]string, 3)
	var starts sync.WaitGroup
	for i := range copies {
		starts.Go(func() {
			if store, err := Open(ctx, path); assert.NoError(t, err) {
				copies[i] = store.UpgradeCopy()
				assert.NoError(t, store.Close())
			}
		})
	}
	starts.Wait()
	assert.ElementsMatch(t, []string{file, "", ""}, copies)
	assert.Equal(t, 1, versionOf(file))

	_, err = Restore(ctx, path, file)
	require.NoError(t, err)
	assert.Equal(t, 1, versionOf(path), "the old release can open it")
	assert.Equal(t, 5, countJobs(t, path))
	assert.Empty(t, open(t, filepath.Join(t.TempDir(), "new.db")).UpgradeCopy())
}

func TestBackupAndRestoreOfPostgreSQL(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		schema string
		spell  func(*url.URL) string
	}{
		"plain": {"unused", (*url.URL).String},
		"a URL with settings": {"punctual", func(u *url.URL) string {
			return strings.Replace(u.String(), "?", "?search_path=punctual&", 1) + "&statement_timeout=1h"
		}},
		"keywords": {`"My Jobs"`, func(u *url.URL) string {
			password, _ := u.User.Password()
			return fmt.Sprintf(`password=%s host=%s port=%s search_path = '"My Jobs", public' user=postgres dbname=%s`, password, u.Hostname(), u.Port(), u.Path[1:])
		}},
	} {
		t.Run(name, func(t *testing.T) {
			newDatabase := func() string {
				u, err := url.Parse(pgtest.URL(t))
				require.NoError(t, err)
				return c.spell(u)
			}
			live, restored, file := newDatabase(), newDatabase(), filepath.Join(t.TempDir(), "copy.dump")
			require.NoError(t, runPostgresTool(ctx, "psql", live, "--no-psqlrc", "--command=CREATE SCHEMA "+c.schema))
			require.NoError(t, jobs.NewScheduler(open(t, live)).Put(ctx, someJobs("job", 2)...))
			require.NoError(t, Backup(ctx, live, file))
			assert.ErrorIs(t, Backup(ctx, live, file), fs.ErrExist)

			_, err := Restore(ctx, live, file)
			assert.ErrorContains(t, err, "new, empty one")
			whole := readFile(t, file)
			require.NoError(t, os.WriteFile(file+".cut", whole[:len(whole)-100], 0o600))
			_, err = Restore(ctx, restored, file+".cut")
			require.Error(t, err)
			_, err = Restore(ctx, restored, file)
			require.NoError(t, err)
			assert.Equal(t, 2, countJobs(t, restored))
		})
	}
}
