package sqlstore

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

// A migration's version is its place among the files. Released ones never change.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

const versionTable = "punctual_schema_versions"

// ErrNewerSchema is why Open refuses a database that a later release has upgraded.
var ErrNewerSchema = errors.New("the database was upgraded by a newer release of Punctual")

var errAppliedElsewhere = errors.New("another process applied the migration first")

func (s *Store) migrate(ctx context.Context, db *sql.DB) (err error) {
	defer func() {
		if err != nil {
			err = s.describe(err)
		}
	}()
	names, err := fs.Glob(migrationFiles, "migrations/*.sql")
	if err != nil {
		return err
	}
	migrations := make([]*goose.Migration, len(names))
	for i, name := range names {
		migrations[i] = s.migration(int64(i+1), name)
	}
	gooseDialect := goose.DialectSQLite3
	if s.IsServer() {
		gooseDialect = goose.DialectPostgres
	}
	provider, err := goose.NewProvider(gooseDialect, db, nil, goose.WithTableName(versionTable),
		goose.WithGoMigrations(migrations...), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	for {
		current, known, err := provider.GetVersions(ctx)
		switch {
		case err != nil || current == known:
			return err
		case current > known:
			return fmt.Errorf("%w: it has schema version %d, and this program knows up to %d", ErrNewerSchema, current, known)
		}
		if _, err := provider.Up(ctx); err != nil && !errors.Is(err, errAppliedElsewhere) {
			return err
		}
	}
}

// migration locks for itself, since goose has no lock for SQLite.
func (s *Store) migration(version int64, file string) *goose.Migration {
	return goose.NewGoMigration(version, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
		script, err := migrationFiles.ReadFile(file)
		if err != nil {
			return err
		}
		t := &session{store: s, ctx: ctx, db: tx}
		t.LockCatalog()
		if t.number("SELECT count(*) FROM "+versionTable+" WHERE version_id = $1", version) > 0 {
			return errAppliedElsewhere
		}
		t.exec(s.dialect.schema.Replace(string(script)))
		return t.err
	}}, nil)
}
