package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/punctual/punctual/cmd/punctual/internal/settings"
	"github.com/punctual/punctual/jobs/sqlstore"
)

const defaultDatabase = "punctual.db"

// database is the --db flag.
type database struct{ flag string }

func (d *database) addTo(flags *pflag.FlagSet) {
	flags.StringVar(&d.flag, "db", defaultDatabase, "a SQLite file or a postgres:// `URL`")
	settings.MarkSecret(flags, "db")
	settings.Share(flags)
}

func (d database) source() string { return cmp.Or(strings.TrimSpace(d.flag), defaultDatabase) }

// isFile is false for a URL and for PostgreSQL's "host=... dbname=..." form.
func (d database) isFile() bool {
	if _, err := os.Stat(d.source()); err == nil {
		return true
	}
	return !strings.Contains(d.source(), "://") && !strings.Contains(d.source(), "=")
}

// name is what messages call the database. A server's address may hold a password.
func (d database) name() string {
	if d.isFile() {
		return d.source()
	}
	return "the PostgreSQL database"
}

func (d database) open(ctx context.Context) (*sqlstore.Store, error) {
	return sqlstore.Open(ctx, d.source())
}

// openExisting does not take a mistyped path for a new database.
func (d database) openExisting(ctx context.Context) (*sqlstore.Store, error) {
	if _, err := os.Stat(d.source()); err != nil && d.isFile() {
		return nil, fmt.Errorf("name the center's database with --db: %w", err)
	}
	return d.open(ctx)
}
