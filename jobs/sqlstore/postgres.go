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
)

// Every setting ends with its transaction, because a pooler then gives the
// connection to someone else. They are one statement, which can stay prepared.
const (
	// Sorting is allowed, but a bitmap scan would read a whole range first, and
	// never marks dead index entries.
	anySettings = "SELECT set_config('jit', 'off', true), set_config('enable_bitmapscan', 'off', true)"

	// What is best for a filter depends on its values, so readers plan each time.
	readSettings = anySettings + `,
		set_config('plan_cache_mode', 'force_custom_plan', true),
		set_config('idle_in_transaction_session_timeout', '1min', true)`

	// The timeouts are below the lease, so that a frozen node loses its row locks
	// before its runs are recovered. Every statement here has an index, and the
	// tables swing between empty and full faster than statistics follow, so the
	// planner gets no other choice.
	writeSettings = anySettings + `,
		set_config('idle_in_transaction_session_timeout', '3s', true),
		set_config('tcp_user_timeout', '4s', true),
		set_config('enable_seqscan', 'off', true),
		set_config('enable_hashjoin', 'off', true),
		set_config('enable_mergejoin', 'off', true),
		set_config('enable_material', 'off', true),
		set_config('plan_cache_mode', 'force_generic_plan', true)`
)

func openPostgres(ctx context.Context, address string) (*Store, error) {
	config, err := pgx.ParseConfig(address)
	if err != nil {
		return nil, fmt.Errorf("sqlstore: %w", err)
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "punctual"
	}
	forApplication := config.Copy()
	searchPath := takeSearchPath(config)
	server := newServer(config)
	pool := func(size int, settings string, writes bool) *sql.DB {
		db := sql.OpenDB(&connector{server: server, settings: settings, searchPath: searchPath, writes: writes})
		limitPool(db, size)
		return db
	}
	s := &Store{
		dialect: postgres,
		name:    fmt.Sprintf("database %s at %s:%d", config.Database, config.Host, config.Port),
		reader:  pool(postgresReaders, readSettings, false),
		writer:  pool(postgresWriters, writeSettings, true),
		lease:   pool(postgresLeases, writeSettings, true),
		openDB:  func() *sql.DB { return stdlib.OpenDB(*forApplication) },
	}
	var schema sql.NullString
	err = s.read(ctx, func(t *session) error {
		t.scan("SELECT current_schema()", nil, []any{&schema}, func() {})
		return nil
	})
	if err != nil {
		return s, err
	}
	if !schema.Valid {
		return s, s.describe(errors.New("no schema of the search_path exists for this user: CREATE SCHEMA first"))
	}
	s.schema = pgx.Identifier{schema.String}.Sanitize() + "."
	s.identity = s.name + ", schema " + schema.String
	return s, s.migrate(ctx)
}

// takeSearchPath removes search_path from the parameters of the connection, where
// poolers refuse or ignore it. Each transaction sets it instead.
func takeSearchPath(config *pgx.ConnConfig) *string {
	path, given := config.RuntimeParams["search_path"]
	if !given {
		return nil
	}
	delete(config.RuntimeParams, "search_path")
	return &path
}

// PostgreSQL's error codes.
const (
	codeReadOnly      = "25006"
	codeDeadlock      = "40P01"
	codeAdminShutdown = "57P01"
	codeCrashShutdown = "57P02"
)

// wasRefused reports whether the server turned a statement down, which shows that
// a COMMIT sent along with it has not happened.
func wasRefused(err error) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (e.Code == codeDeadlock || e.Code == codeReadOnly)
}

// worthRetrying reports whether err is a deadlock or a connection that is of no
// more use. After a restart or a failover, each one in a pool fails once.
func worthRetrying(err error) bool {
	if _, unreachable := errors.AsType[*pgconn.ConnectError](err); unreachable {
		return false
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code == codeDeadlock || e.Code == codeAdminShutdown || e.Code == codeCrashShutdown || e.Code == codeReadOnly
	}
	_, broken := errors.AsType[*net.OpError](err)
	return broken || pgconn.SafeToRetry(err) || errors.Is(err, pgconn.ErrConnClosed) || errors.Is(err, io.ErrUnexpectedEOF)
}
