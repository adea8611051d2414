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
)

// Backup copies a database, which may be in use, to a new file that [Restore] takes.
// The copy is of one moment, and only its owner can read it. It gets its name only
// when it is whole and synced to disk. The database is neither changed nor held up.
//
// A SQLite file is copied whole. For PostgreSQL, Backup runs pg_dump, which must be in
// the PATH. It dumps the database or, if the tables are not in "public", their schema.
func Backup(ctx context.Context, database, file string) error {
	d, address, err := parseTarget(database)
	if err != nil {
		return err
	}
	if err := checkNewName(file); err != nil {
		return fmt.Errorf("sqlstore: %w", err)
	}
	if d == postgres {
		if err := dumpPostgres(ctx, address, file); err != nil {
			return fmt.Errorf("sqlstore: back up with pg_dump: %w", err)
		}
		return nil
	}
	if err := backUpSQLite(ctx, address, file); err != nil {
		return fmt.Errorf("sqlstore: back up %s: %w", address, err)
	}
	return nil
}

var errNoTables = errors.New("it holds none of Punctual's tables")

// sidecars are the endings of the files that SQLite keeps beside a database.
var sidecars = []string{"-wal", "-shm", "-journal"}

func checkNewName(file string) error {
	if file == "" {
		return errors.New("the copy needs a file name")
	}
	_, err := os.Lstat(file)
	switch {
	case err == nil:
		return fmt.Errorf("%s exists: give a new name, or remove it first (%w)", file, fs.ErrExist)
	case errors.Is(err, fs.ErrNotExist):
		return nil
	}
	return err
}

// backUpSQLite replaces file, if it exists.
func backUpSQLite(ctx context.Context, path, file string) error {
	source, sourceErr := filepath.Abs(path)
	copied, copiedErr := filepath.Abs(file)
	if err := errors.Join(sourceErr, copiedErr); err != nil {
		return err
	}
	for _, ending := range sidecars {
		if copied == source+ending {
			return fmt.Errorf("%s is a name that the database itself uses", file)
		}
	}
	return writeWhole(copied, func(draft string) error { return copySQLite(ctx, source, draft) })
}

// writeWhole has fill write a draft beside file, and renames it to file once it is on
// disk. So file is never half written, and a failure leaves nothing behind.
func writeWhole(file string, fill func(draft string) error) error {
	draft, err := os.CreateTemp(filepath.Dir(file), filepath.Base(file)+".*.partial")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	if err := fill(draft.Name()); err != nil {
		return err
	}
	if err := errors.Join(draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), file); err != nil {
		return err
	}
	if dir, err := os.Open(filepath.Dir(file)); err == nil {
		_ = dir.Sync() // makes the new name last, on the systems that can sync a folder
		_ = dir.Close()
	}
	return nil
}

func openToRead(path string) *sql.DB {
	return openFile(path, url.Values{"mode": {"ro"}, "_pragma": {busyPragma(busyTimeout)}})
}

// copySQLite writes a checked snapshot of a database to an empty file, and marks it as
// a copy. Both paths must be absolute.
func copySQLite(ctx context.Context, from, to string) error {
	if _, err := os.Stat(from); err != nil {
		return err
	}
	db := openToRead(from)
	defer db.Close()
	var tables int
	if err := db.QueryRowContext(ctx, sqlite.countTables, versionTable).Scan(&tables); err != nil {
		return err
	}
	if tables == 0 {
		return errNoTables
	}
	if _, err := db.ExecContext(ctx, "VACUUM INTO $1", to); err != nil {
		return err
	}
	if err := markSQLiteCopy(ctx, to); err != nil {
		return err
	}
	return checkIntegrity(ctx, to)
}

func markSQLiteCopy(ctx context.Context, path string) error {
	db := openFile(path, url.Values{"mode": {"rw"}})
	_, err := db.ExecContext(ctx, markAsCopy)
	return errors.Join(err, db.Close())
}

func checkIntegrity(ctx context.Context, path string) error {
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
