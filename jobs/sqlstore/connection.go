package sqlstore

import (
	"context"
	"database/sql/driver"
	"errors"
	"strconv"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

var (
	errStandby  = errors.New("the server is a standby, and so read-only")
	errReadOnly = errors.New("the database is read-only (default_transaction_read_only is on)")
)

// A server is what a store knows of whatever is behind its PostgreSQL address.
type server struct {
	config   *pgx.ConnConfig
	pooled   atomic.Bool // a pooler is in between
	readOnly atomic.Bool
	// era counts the changes of readOnly. The address may lead elsewhere after
	// one, so connections of an earlier era are not used again.
	era atomic.Int64
}

func newServer(config *pgx.ConnConfig) *server {
	s := &server{config: config}
	keepsConnection := config.OnPgError
	config.OnPgError = func(conn *pgconn.PgConn, err *pgconn.PgError) bool {
		if err.Code == codeReadOnly {
			s.setReadOnly(true)
			return false
		}
		return keepsConnection(conn, err)
	}
	return s
}

func (s *server) setReadOnly(readOnly bool) {
	if s.readOnly.Swap(readOnly) != readOnly {
		s.era.Add(1)
	}
}

// A connector makes the connections of one pool.
type connector struct {
	*server
	settings   string  // a statement for the start of each transaction
	searchPath *string // nil unless the address gives one
	writes     bool
}

func (c *connector) Driver() driver.Driver { return stdlib.GetDefaultDriver() }

func (c *connector) Connect(ctx context.Context) (driver.Conn, error) {
	config, pooled := *c.config, c.pooled.Load()
	config.ValidateConnect = c.inspect
	if pooled && config.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		// A prepared statement would stay behind on one of the pooler's connections.
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	conn, err := stdlib.GetConnector(config).Connect(ctx)
	if err != nil {
		return nil, err
	}
	if pooled != c.pooled.Load() {
		_ = conn.Close() // nothing was done on it
		return c.Connect(ctx)
	}
	return &connection{Conn: conn.(*stdlib.Conn), connector: c, era: c.era.Load()}, nil
}

// inspect finds out what a new connection has reached. After an error, pgx tries
// the address's next host. Not even readers may use a standby: it can be any
// time behind, and a node would not see what is due.
func (c *connector) inspect(ctx context.Context, conn *pgconn.PgConn) error {
	const query = "SELECT pg_backend_pid(), pg_is_in_recovery(), current_setting('transaction_read_only')"
	results, err := conn.Exec(ctx, query).ReadAll()
	if err != nil {
		return err
	}
	row := results[0].Rows[0]
	pid, standby, readOnly := string(row[0]), string(row[1]) == "t", string(row[2]) == "on"
	// A pooler greets its clients with a process ID of its own making.
	if pid != strconv.FormatUint(uint64(conn.PID()), 10) {
		c.pooled.Store(true)
	}
	switch {
	case standby:
		return errStandby
	case !c.writes:
		return nil
	case readOnly:
		return errReadOnly
	}
	c.setReadOnly(false)
	return nil
}

// A connection is pgx's, and knows the pool and the era that it was made for.
type connection struct {
	*stdlib.Conn
	connector *connector
	era       int64
}

func (c *connection) ResetSession(ctx context.Context) error {
	if c.era != c.connector.era.Load() {
		return driver.ErrBadConn
	}
	return c.Conn.ResetSession(ctx)
}
