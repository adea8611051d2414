package sqlstore

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
)

// A migration's version is its place among the files. Released ones never change.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

// versionTable has a row for each applied migration, in the layout of goose.
const versionTable = "punctual_schema_versions"

// ErrNewerSchema is why Open refuses a database that a later release has upgraded.
var ErrNewerSchema = errors.New("the database was upgraded by a newer release of Punctual")

// migrate applies all migrations that are due in one transaction. A database
// that is up to date is only read.
func (s *Store) migrate(ctx context.Context) error {
	files, err := fs.Glob(migrationFiles, "migrations/*.sql")
	if err != nil {
		return err
	}
	var version int
	err = s.read(ctx, func(t *session) error {
		version = t.schemaVersion()
		return nil
	})
	if err == nil && version < len(files) {
		err = s.transact(ctx, s.writer, func(t *session) error {
			t.LockCatalog()
			version = t.schemaVersion() // another process may have been first
			if s.dialect == sqlite && 0 < version && version < len(files) {
				if err := s.copyBeforeUpgrade(ctx, version); err != nil {
					return err
				}
			}
			return t.upgrade(version, files)
		})
	}
	if err != nil {
		return err
	}
	if err := refuseNewer(version); err != nil {
		return s.describe(err)
	}
	return nil
}

func refuseNewer(version int) error {
	files, err := migrationFiles.ReadDir("migrations")
	if err == nil && version > len(files) {
		return fmt.Errorf("%w: it has schema version %d, and this program knows up to %d", ErrNewerSchema, version, len(files))
	}
	return err
}

// copyBeforeUpgrade is called with the write lock held, so the copy has every commit
// from before the upgrade. It replaces an earlier copy of the same version, which is
// out of date if the old release has been used again since.
func (s *Store) copyBeforeUpgrade(ctx context.Context, version int) error {
	file := fmt.Sprintf("%s.version-%d", s.identity, version)
	if err := backUpSQLite(ctx, s.identity, file); err != nil {
		return s.describe(fmt.Errorf("not upgraded, because it could not be copied to %s first: %w", file, err))
	}
	s.upgradeCopy = file
	return nil
}

// UpgradeCopy returns the file to which [Open] copied a SQLite database before it
// upgraded the tables. It is empty if Open upgraded none.
func (s *Store) UpgradeCopy() string { return s.upgradeCopy }

// schemaVersion is -1 if not even the table of versions exists.
func (t *session) schemaVersion() int {
	if t.number(t.store.dialect.countTables, versionTable) == 0 {
		return -1
	}
	return int(t.number("SELECT coalesce(max(version_id), 0) FROM " + versionTable))
}

func (t *session) upgrade(from int, files []string) error {
	for version := from + 1; version <= len(files) && t.err == nil; version++ {
		script := t.store.dialect.createVersions
		if version > 0 {
			text, err := migrationFiles.ReadFile(files[version-1])
			if err != nil {
				return err
			}
			script = t.store.dialect.schema.Replace(string(text))
		}
		t.script(script)
		t.exec("INSERT INTO "+versionTable+" (version_id, is_applied) VALUES ($1, true)", version)
	}
	return nil
}
