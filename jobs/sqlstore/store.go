// Package sqlstore keeps durable jobs in a SQLite file or a PostgreSQL database.
//
//	store, err := sqlstore.Open(ctx, "jobs.db")
//	store, err := sqlstore.Open(ctx, "postgres://app@db.example.com/app")
//
// Pass the store to jobs.NewScheduler, or its [Store.Locker] to facade.WithLocker
// or gocron. SQLite needs no set-up and serves the processes of one machine;
// PostgreSQL serves a cluster. Every table's name starts with "punctual_", so
// the database may hold an application's tables too.
package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/punctual/punctual/jobs/internal/storage"
)

// Store is an open database. It is safe for concurrent use. Applications call
// only Close and Locker; the other methods serve package jobs.
type Store struct {
	dialect  *dialect
	name     string // for messages: holds no password
	identity string

	reader, writer, lease *sql.DB
	statements            sync.Map   // SQL text to *sql.Stmt of the writer, if the dialect prepares
	turns                 *turnstile // nil unless writers must take turns
	locks                 lockKeeper
	vacuum                vacuum
}

// Open opens a SQLite file, which it creates if need be, or a postgres:// URL.
// It brings the tables up to date, and refuses those of a newer release. Any
// number of processes may do so at once.
func Open(ctx context.Context, target string) (*Store, error) {
	target = strings.TrimSpace(target)
	open := openSQLite
	if scheme, rest, isURL := strings.Cut(target, "://"); isURL {
		if scheme = strings.ToLower(scheme); scheme != "postgres" && scheme != "postgresql" {
			return nil, fmt.Errorf("sqlstore: %.20q URLs are not supported: give a file path or a postgres:// URL", scheme)
		}
		open, target = openPostgres, scheme+"://"+rest
	}
	s, err := open(ctx, target)
	if err != nil {
		if s != nil {
			s.Close()
		}
		return nil, err
	}
	return s, nil
}

// Close closes the database. Stop the schedulers that use it first. Locks that
// are still held are left to expire.
func (s *Store) Close() error {
	s.locks.close()
	s.vacuum.close()
	return errors.Join(s.reader.Close(), s.lease.Close(), s.writer.Close())
}

// IsServer reports whether the database is PostgreSQL.
func (s *Store) IsServer() bool { return s.dialect == postgres }

// Identity is the same for stores on the same tables.
func (s *Store) Identity() string { return s.identity }

// Read serves package jobs.
func (s *Store) Read(ctx context.Context, read func(storage.Reader) error) error {
	return s.retry(ctx, func(t *session) error {
		t.db = s.reader
		return read(t)
	})
}

// Write serves package jobs.
func (s *Store) Write(ctx context.Context, write func(storage.Tx) error) error {
	return s.transact(ctx, s.writer, func(t *session) error { return write(t) })
}

// WriteLease serves package jobs.
func (s *Store) WriteLease(ctx context.Context, write func(storage.Tx) error) error {
	return s.transact(ctx, s.lease, func(t *session) error { return write(t) })
}

func (s *Store) transact(ctx context.Context, db *sql.DB, write func(*session) error) error {
	if s.turns != nil {
		if err := s.turns.enter(ctx); err != nil {
			return s.describe(err)
		}
		defer s.turns.leave()
	}
	return s.retry(ctx, func(t *session) error {
		err := t.transact(db, write)
		s.prepare(ctx, t.unprepared)
		return err
	})
}

// maxTries gets past a whole pool of broken connections.
const maxTries = postgresWriters + 2

// retry starts work again only if it surely has changed nothing.
func (s *Store) retry(ctx context.Context, work func(*session) error) error {
	for try := 1; ; try++ {
		t := &session{store: s, ctx: ctx}
		switch err := work(t); {
		case t.err == nil:
			return err
		case ctx.Err() != nil:
			return s.describe(ctx.Err())
		case try == maxTries || t.committing || !worthRetrying(t.err):
			return s.describe(t.err)
		}
	}
}

// prepare keeps statements for later transactions. It cannot be done within
// one, which holds the only connection.
func (s *Store) prepare(ctx context.Context, queries map[string]*sql.Stmt) {
	for query := range queries {
		if stmt, err := s.writer.PrepareContext(ctx, query); err == nil {
			if _, raced := s.statements.LoadOrStore(query, stmt); raced {
				stmt.Close()
			}
		}
	}
}

func (s *Store) describe(err error) error { return fmt.Errorf("sqlstore: %s: %w", s.name, err) }
