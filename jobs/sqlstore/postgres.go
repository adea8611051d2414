package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	postgresReaders = 4
	postgresWriters = 5
	postgresLeases  = 1
	connectTimeout  = 10 * time.Second

	// Sorting is allowed, but a bitmap scan would read a whole range first, and
	// never marks dead index entries.
	readerSettings = "SET jit = off; SET enable_bitmapscan = off;"

	// The timeouts are below the lease, so that a frozen node loses its row locks
	// before its runs are recovered. Every statement here has an index, and the
	// tables swing between empty and full faster than statistics follow, so the
	// planner gets no other choice.
	writerSettings = readerSettings + `
		SET idle_in_transaction_session_timeout = '3s'; SET tcp_user_timeout = '4s';
		SET default_transaction_isolation = 'read committed';
		SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
		SET enable_material = off; SET plan_cache_mode = force_generic_plan;`
)

func openPostgres(ctx context.Context, url string) (*Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("sqlstore: %w", err)
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "punctual"
	}
	pool := func(size int, settings string) *sql.DB {
		db := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
			_, err := conn.Exec(ctx, settings)
			return err
		}))
		limitPool(db, size)
		return db
	}
	name := fmt.Sprintf("database %s at %s:%d", config.Database, config.Host, config.Port)
	s := &Store{
		dialect: postgres, name: name,
		// What is best for a filter depends on its values, so readers plan each time.
		reader: pool(postgresReaders, readerSettings+"SET plan_cache_mode = force_custom_plan;"),
		writer: pool(postgresWriters, writerSettings),
		lease:  pool(postgresLeases, writerSettings),
	}
	if err := s.migrate(ctx, s.writer); err != nil {
		return s, err
	}
	// Each schema counts its runs from 1, so a cancellation must not reach another's.
	var schema string
	if err := s.reader.QueryRowContext(ctx, "SELECT current_schema()").Scan(&schema); err != nil {
		return s, s.describe(err)
	}
	s.identity = name + ", schema " + schema
	return s, nil
}

// worthRetrying reports whether err is a deadlock or a broken connection. After
// a restart of the server, each one in a pool fails once.
func worthRetrying(err error) bool {
	if _, unreachable := errors.AsType[*pgconn.ConnectError](err); unreachable {
		return false
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		const deadlock, adminShutdown, crashShutdown = "40P01", "57P01", "57P02"
		return e.Code == deadlock || e.Code == adminShutdown || e.Code == crashShutdown
	}
	_, broken := errors.AsType[*net.OpError](err)
	return broken || errors.Is(err, pgconn.ErrConnClosed) || errors.Is(err, io.ErrUnexpectedEOF)
}
