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
	busyTimeout   = 10 * time.Second
)

func openSQLite(ctx context.Context, path string) (*Store, error) {
	if path == "" || path == ":memory:" || strings.HasPrefix(path, "file:") || strings.Contains(path, "dbname=") || strings.Contains(path, "password=") {
		return nil, errors.New("the database must be a plain file path, such as jobs.db, or a postgres:// URL")
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := createPrivately(absolute); err != nil {
		return nil, err
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/")}
	common := fmt.Sprintf("%s?_pragma=busy_timeout(%d)&_pragma=temp_store(memory)", &uri, busyTimeout.Milliseconds())
	writer, err := sql.Open("sqlite", common+"&_txlock=immediate&_pragma=synchronous(full)&_pragma=cache_size(-32768)"+
		"&_pragma=wal_autocheckpoint(4000)&_pragma=journal_size_limit(67108864)")
	if err != nil {
		return nil, err
	}
	reader, err := sql.Open("sqlite", common+"&_pragma=query_only(1)&_pragma=cache_size(-16384)")
	if err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	limitPool(writer, 1)
	limitPool(reader, sqliteReaders)
	s := &Store{dialect: sqlite, name: path, identity: absolute, reader: reader, writer: writer, lease: writer}
	if err := useWAL(ctx, writer); err != nil {
		s.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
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

// useWAL waits by itself, because SQLite does not for a change of journal.
func useWAL(ctx context.Context, db *sql.DB) error {
	for deadline := time.Now().Add(busyTimeout); ; time.Sleep(10 * time.Millisecond) {
		_, err := db.ExecContext(ctx, "PRAGMA journal_mode = WAL")
		if !sqliteIsBusy(err) || time.Now().After(deadline) {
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
