package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

const (
	sqliteReaders = 4
	busyTimeout   = time.Minute
)

func openSQLite(ctx context.Context, path string) (*Store, error) {
	absolute, err := filepath.Abs(path)
	if err == nil {
		err = createPrivately(absolute)
	}
	var file fs.FileInfo
	if err == nil {
		file, err = os.Stat(absolute)
	}
	if err != nil {
		return nil, fmt.Errorf("sqlstore: %w", err)
	}
	pool := func(size int, wait time.Duration, pragmas ...string) *sql.DB {
		pragmas = append(pragmas, busyPragma(wait), "temp_store(memory)", "synchronous(full)")
		db := openFile(absolute, url.Values{"_pragma": pragmas, "_txlock": {"immediate"}})
		limitPool(db, size)
		return db
	}
	s := &Store{
		dialect: sqlite, name: path, identity: absolute, file: file, turns: newTurnstile(),
		reader: pool(sqliteReaders, busyTimeout, "query_only(1)", "cache_size(-16384)"),
		writer: pool(1, courtesyPause, "cache_size(-16384)", "wal_autocheckpoint(4000)", "journal_size_limit(67108864)"),
	}
	s.lease = s.writer
	s.openDB = func() *sql.DB { return pool(sqliteReaders, busyTimeout) }
	setup := pool(1, busyTimeout)
	defer setup.Close()
	if err := whileBusy(func() error { _, err := setup.ExecContext(ctx, "PRAGMA journal_mode = WAL"); return err }); err != nil {
		return s, s.describe(err)
	}
	s.checkpoints.plan(s.reader) // the last process may have died before its own
	return s, s.migrate(ctx)
}

func openFile(absolute string, options url.Values) *sql.DB {
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/"), RawQuery: options.Encode()}
	db, _ := sql.Open("sqlite", uri.String()) // fails only for an unknown driver
	return db
}

func busyPragma(wait time.Duration) string {
	return fmt.Sprintf("busy_timeout(%d)", wait.Milliseconds())
}

// createPrivately makes the file for its owner alone, as it will hold parameters
// and tokens. An existing one is not opened, because closing any descriptor
// drops the locks that SQLite holds on it in this process.
func createPrivately(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		return file.Close()
	}
	if info, statErr := os.Stat(path); statErr == nil && info.IsDir() {
		return fmt.Errorf("%s is a directory, not a database file", path)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// checkFile fails if the path no longer leads to the open file. SQLite would go on
// writing to that, unseen by any other process.
func (s *Store) checkFile() error {
	now, err := os.Stat(s.identity)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(now, s.file) {
		return errors.New("the file was replaced or removed while in use: restart this program")
	}
	return nil
}

// whileBusy calls try again for as long as another process is writing.
func whileBusy(try func() error) error {
	for deadline := time.Now().Add(busyTimeout); ; time.Sleep(time.Millisecond) {
		if err := try(); !sqliteIsBusy(err) || time.Now().After(deadline) {
			return err
		}
	}
}

func sqliteIsBusy(err error) bool {
	const primaryCode = 0xff
	e, ok := errors.AsType[*driver.Error](err)
	return ok && e.Code()&primaryCode == codes.SQLITE_BUSY
}

func limitPool(db *sql.DB, n int) {
	db.SetMaxOpenConns(n)
	db.SetMaxIdleConns(n)
}
