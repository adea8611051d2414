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
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
)

// Store is an open database. It is safe for concurrent use.
type Store struct {
	handle // through which package jobs reaches the database

	dialect  *dialect
	name     string // for messages: holds no password
	identity string
	file     fs.FileInfo // of SQLite, as it was opened
	schema   string      // qualifies a table outside the store's own transactions: `"public".`, or empty

	upgradeCopy string // see UpgradeCopy

	reader, writer, lease *sql.DB
	statements            sync.Map   // SQL text to *sql.Stmt of SQLite's writer, whose driver keeps none
	turns                 *turnstile // nil unless writers must take turns
	locks                 lockKeeper
	vacuum                vacuum
	clockOffset           atomic.Int64 // the database's clock less this machine's, as last seen
	addedJobs             atomic.Bool
	bookmarks             bookmarks
	inboxBookmark         inboxBookmark
	openDB                func() *sql.DB
	checkpoints           checkpointer
	probes                chan time.Time // a lock for CheckWritable, whose one value is when the latest check that passed began
}

// Open opens a SQLite file, which it creates if need be, or PostgreSQL, given as
// a postgres:// URL or as "host=db user=app dbname=app". It brings the tables up
// to date, and refuses those of a newer release. Any number of processes may do
// so at once.
func Open(ctx context.Context, target string) (*Store, error) {
	d, address, err := parseTarget(target)
	if err != nil {
		return nil, err
	}
	open := openSQLite
	if d == postgres {
		open = openPostgres
	}
	s, err := open(ctx, address)
	if err == nil {
		err = s.noteOpening(ctx)
	}
	if err != nil {
		if s != nil {
			s.Close()
		}
		return nil, err
	}
	s.handle = storage.HandleOf(database{s})
	s.probes = make(chan time.Time, 1)
	s.probes <- time.Time{}
	return s, nil
}

// Close closes the database. Stop the schedulers that use it first. Locks that
// are still held are left to expire.
func (s *Store) Close() error {
	s.locks.close()
	s.vacuum.close()
	s.checkpoints.close()
	return errors.Join(s.reader.Close(), s.lease.Close(), s.writer.Close())
}

// OpenDB opens connections to the store's database for the application's own tables,
// and for the transactions that it gives to a scheduler. The caller closes them.
//
// For a SQLite file, use this and no other driver: two copies of SQLite in one process
// do not see each other's locks, and corrupt the file. Its transactions wait their turn
// to write, for up to a minute.
func (s *Store) OpenDB() *sql.DB { return s.openDB() }

// handle is embedded under this name so that users cannot reach it.
type handle = storage.Handle

// database is a store as package jobs sees it.
type database struct{ *Store }

func (s database) IsServer() bool { return s.dialect == postgres }

func (s database) Identity() string { return s.identity }

func (s database) Read(ctx context.Context, read func(storage.Reader) error) error {
	return s.read(ctx, func(t *session) error { return read(t) })
}

func (s *Store) read(ctx context.Context, read func(*session) error) error {
	return s.retry(ctx, func(t *session) error {
		if s.dialect == postgres {
			return t.transact(s.reader, read) // for the settings; each statement sees the latest commits
		}
		return read(t)
	})
}

func (s database) Write(ctx context.Context, write func(storage.Tx) error) error {
	if s.dialect == sqlite {
		defer s.checkpoints.plan(s.reader)
	}
	return s.transact(ctx, s.writer, func(t *session) error { return write(t) })
}

func (s database) WriteLease(ctx context.Context, write func(storage.Tx) error) error {
	return s.transact(ctx, s.lease, func(t *session) error { return write(t) })
}

func (s *Store) transact(ctx context.Context, db *sql.DB, write func(*session) error) error {
	if s.turns != nil {
		if err := s.turns.enter(ctx); err != nil {
			return s.describe(err)
		}
		defer s.turns.leave()
		if err := s.checkFile(); err != nil {
			return s.describe(err)
		}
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
		case try == maxTries || t.committing && !wasRefused(t.err) || !worthRetrying(t.err):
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
