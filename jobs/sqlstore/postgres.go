package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	postgresReaders = 4
	postgresWriters = 5
	postgresLeases  = 1
	connectTimeout  = 10 * time.Second

	// Every setting ends with its transaction, because a pooler then gives the
	// connection to someone else. Sorting is allowed, but a bitmap scan would
	// read a whole range first, and never marks dead index entries.
	beginAny = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL jit = off; SET LOCAL enable_bitmapscan = off;"

	// What is best for a filter depends on its values, so readers plan each time.
	beginRead = beginAny + "SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL idle_in_transaction_session_timeout = '1min';"

	// The timeouts are below the lease, so that a frozen node loses its row locks
	// before its runs are recovered. Every statement here has an index, and the
	// tables swing between empty and full faster than statistics follow, so the
	// planner gets no other choice.
	beginWrite = beginAny + `
		SET LOCAL idle_in_transaction_session_timeout = '3s'; SET LOCAL tcp_user_timeout = '4s';
		SET LOCAL enable_seqscan = off; SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off;
		SET LOCAL enable_material = off; SET LOCAL plan_cache_mode = force_generic_plan;`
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
	setPath := takeSearchPath(config)
	server := newServer(config)
	pool := func(size int, begin string, writes bool) *sql.DB {
		db := sql.OpenDB(&connector{server: server, begin: begin + setPath, writes: writes})
		limitPool(db, size)
		return db
	}
	s := &Store{
		dialect: postgres,
		name:    fmt.Sprintf("database %s at %s:%d", config.Database, config.Host, config.Port),
		reader:  pool(postgresReaders, beginRead, false),
		writer:  pool(postgresWriters, beginWrite, true),
		lease:   pool(postgresLeases, beginWrite, true),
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

// takeSearchPath turns search_path from a parameter of the connection, which
// poolers refuse or ignore, into a statement for each transaction.
func takeSearchPath(config *pgx.ConnConfig) (statement string) {
	path, given := config.RuntimeParams["search_path"]
	if !given {
		return ""
	}
	delete(config.RuntimeParams, "search_path")
	literal := strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(path)
	return "SELECT set_config('search_path', E'" + literal + "', true);"
}

// PostgreSQL's error codes.
const (
	codeReadOnly      = "25006"
	codeDeadlock      = "40P01"
	codeAdminShutdown = "57P01"
	codeCrashShutdown = "57P02"
)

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
	return broken || errors.Is(err, pgconn.ErrConnClosed) || errors.Is(err, io.ErrUnexpectedEOF)
}
