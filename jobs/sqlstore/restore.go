package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// Restore makes a database what it was when [Backup] wrote file. It checks the copy
// before it changes anything, and does not upgrade its tables.
//
// A SQLite file must not be in use. Restore replaces it whole, and returns the name
// under which it has kept the old one; that is empty if there was none.
//
// A PostgreSQL database must be new and empty, so nothing is replaced. Restore runs
// pg_restore, which must be in the PATH.
func Restore(ctx context.Context, database, file string) (kept string, err error) {
	d, address, err := parseTarget(database)
	if err != nil {
		return "", err
	}
	if d == postgres {
		err = restorePostgres(ctx, address, file)
	} else {
		kept, err = restoreSQLite(ctx, address, file)
	}
	if err != nil {
		return kept, fmt.Errorf("sqlstore: restore %s: %w", file, err)
	}
	return kept, nil
}

func restoreSQLite(ctx context.Context, path, file string) (kept string, err error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // SQLite keeps its log beside the file that a link leads to
	}
	path, pathErr := filepath.Abs(path)
	file, fileErr := filepath.Abs(file)
	if err := errors.Join(pathErr, fileErr); err != nil {
		return "", err
	}
	if err := checkRestorable(ctx, path, file); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	err = writeWhole(path, func(draft string) error {
		if err := copySQLite(ctx, file, draft); err != nil {
			return err
		}
		if err := inheritAccess(draft, path); err != nil {
			return err
		}
		// This comes last, so that no center has time to start before the rename.
		if err := checkUnused(ctx, path); err != nil {
			return err
		}
		kept, err = moveAside(path)
		return err
	})
	if err != nil && kept != "" {
		err = fmt.Errorf("%w; the database has been moved to %s", err, kept)
	}
	return kept, err
}

// checkRestorable checks that file is an undamaged copy that this release can open.
func checkRestorable(ctx context.Context, path, file string) error {
	copied, err := os.Stat(file)
	if err != nil {
		return err
	}
	if present, err := os.Stat(path); err == nil && os.SameFile(present, copied) {
		return errors.New("that is the database itself, and not a copy")
	}
	if err := checkIntegrity(ctx, file); err != nil {
		return err
	}
	db := openToRead(file)
	defer db.Close()
	var version int
	if err := db.QueryRowContext(ctx, "SELECT max(version_id) FROM "+versionTable).Scan(&version); err != nil {
		return fmt.Errorf("%w: %w", errNoTables, err)
	}
	return refuseNewer(version)
}

// checkUnused fails if any process has the database open. Each connection to a file in
// WAL mode holds a shared lock on it, even while idle, which rules out an exclusive one.
func checkUnused(ctx context.Context, path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a directory, not a database file", path)
	case info.Size() == 0:
		return nil // SQLite would delete a log that it finds beside an empty file
	}
	db := openFile(path, url.Values{"mode": {"rw"}, "_pragma": {"locking_mode(exclusive)"}})
	defer db.Close()
	_, err = db.ExecContext(ctx, "BEGIN EXCLUSIVE; COMMIT")
	switch {
	case sqliteIsBusy(err):
		return fmt.Errorf("%s is in use: stop every center and program that has it open", path)
	case err == nil || sqliteIsDamaged(err): // SQLite takes the lock before it finds the damage
		return nil
	}
	return fmt.Errorf("%s: %w", path, err)
}

func sqliteIsDamaged(err error) bool {
	const primaryCode = 0xff
	e, ok := errors.AsType[*driver.Error](err)
	return ok && (e.Code()&primaryCode == codes.SQLITE_CORRUPT || e.Code() == codes.SQLITE_NOTADB)
}

// moveAside renames a database, with the files that belong to it, to a name that is
// not taken, and returns that name. It returns "" if there are no such files.
func moveAside(path string) (kept string, err error) {
	stamped := path + ".replaced-" + time.Now().Format("2006-01-02-150405")
	name := stamped
	for n := 2; errors.Is(checkNewName(name), fs.ErrExist); n++ {
		name = fmt.Sprint(stamped, ".", n)
	}
	_ = os.Remove(path + "-shm") // only an index of the log, which SQLite builds again
	for _, ending := range append([]string{""}, sidecars...) {
		if err := os.Rename(path+ending, name+ending); err == nil {
			kept = name
		} else if !errors.Is(err, fs.ErrNotExist) {
			return kept, err
		}
	}
	return kept, nil
}
