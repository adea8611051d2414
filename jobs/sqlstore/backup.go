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
	"slices"
)

// Backup copies a SQLite database, which may be in use, to a new file. The copy
// is of one moment, is checked and synced before it gets its name, and is for
// its owner alone. The database is neither changed nor held up. For PostgreSQL,
// use pg_dump.
func Backup(ctx context.Context, database, file string) error {
	d, path, err := parseTarget(database)
	if err != nil {
		return err
	}
	if d == postgres {
		return errors.New("sqlstore: only a SQLite file is backed up this way: for PostgreSQL, use pg_dump")
	}
	if err := backUp(ctx, path, file); err != nil {
		return fmt.Errorf("sqlstore: back up %s: %w", path, err)
	}
	return nil
}

func backUp(ctx context.Context, path, file string) error {
	source, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if _, err := os.Stat(source); err != nil {
		return err
	}
	if err := checkDestination(source, file); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(file), filepath.Base(file)+".*.partial")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	copied, err := filepath.Abs(draft.Name())
	if err != nil {
		return err
	}
	if err := copyDatabase(ctx, source, copied); err != nil {
		return err
	}
	if err := checkCopy(ctx, copied); err != nil {
		return err
	}
	if err := errors.Join(draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(copied, file)
}

func checkDestination(source, file string) error {
	if file == "" {
		return errors.New("the copy needs a file name")
	}
	absolute, err := filepath.Abs(file)
	if err != nil {
		return err
	}
	if slices.Contains([]string{source + "-wal", source + "-shm", source + "-journal"}, absolute) {
		return fmt.Errorf("%s is a name that the database itself uses", file)
	}
	_, err = os.Lstat(file)
	switch {
	case err == nil:
		return fmt.Errorf("%s exists: give a new name, or remove it first (%w)", file, fs.ErrExist)
	case errors.Is(err, fs.ErrNotExist):
		return nil
	}
	return err
}

func openToRead(path string) *sql.DB {
	return openFile(path, url.Values{"mode": {"ro"}, "_pragma": {busyPragma(busyTimeout)}})
}

func copyDatabase(ctx context.Context, from, to string) error {
	db := openToRead(from)
	defer db.Close()
	var tables int
	if err := db.QueryRowContext(ctx, sqlite.countTables, versionTable).Scan(&tables); err != nil {
		return err
	}
	if tables == 0 {
		return errors.New("it holds none of Punctual's tables")
	}
	_, err := db.ExecContext(ctx, "VACUUM INTO $1", to)
	return err
}

func checkCopy(ctx context.Context, path string) error {
	db := openToRead(path)
	defer db.Close()
	var verdict string
	if err := db.QueryRowContext(ctx, "PRAGMA integrity_check(1)").Scan(&verdict); err != nil {
		return err
	}
	if verdict != "ok" {
		return fmt.Errorf("the copy is damaged: %s", verdict)
	}
	return nil
}
