// Package sqlstore keeps durable jobs in SQLite or PostgreSQL.
package sqlstore

import (
	"context"
	"errors"
)

// Store is an open database.
type Store struct{}

// Open opens a SQLite file or a postgres:// URL, and migrates it.
func Open(ctx context.Context, target string) (*Store, error) {
	return nil, errors.New("sqlstore: not implemented yet")
}

// Close closes the database.
func (*Store) Close() error { return nil }
