package sqlstore

import (
	"context"
	"database/sql"
	"time"

	"github.com/jackc/pgx/v5"
)

// A pipeline is a transaction on PostgreSQL. It saves round trips: a statement
// whose result nobody needs waits, and travels with the next one. So BEGIN goes
// with the first query, and the last writes go with COMMIT.
type pipeline struct {
	ctx     context.Context
	conn    *pgx.Conn
	waiting pgx.Batch
	bytes   int // of those that wait, roughly
	err     error
	clock   time.Time // the server's, if the last statement has brought it along
}

// maxShared is how many bytes may travel together; a larger statement goes alone.
// The server's idle timeout does not run between the statements of one trip, so
// a trip must leave in one write, or a node that froze in the middle would keep its locks.
const maxShared = 8 << 10

// add queues a statement, which runs at the next send at the latest.
func (p *pipeline) add(query string, args ...any) *pgx.QueuedQuery {
	bytes := len(query) + sizeOf(args)
	if p.bytes+bytes > maxShared {
		_ = p.send() // the next send returns the error again
	}
	p.bytes += bytes
	p.clock = time.Time{}
	return p.waiting.Queue(query, args...)
}

// send runs all that waits. After an error it runs nothing more.
func (p *pipeline) send() error {
	if p.err == nil {
		p.err = p.conn.SendBatch(p.ctx, &p.waiting).Close()
	}
	p.waiting, p.bytes = pgx.Batch{}, 0
	return p.err
}

func sizeOf(args []any) (bytes int) {
	const perValue = 12 // a number and its length
	for _, arg := range args {
		bytes += perValue
		switch v := arg.(type) {
		case string:
			bytes += len(v)
		case []byte:
			bytes += len(v)
		case []int64:
			bytes += perValue * len(v)
		case []string:
			for _, text := range v {
				bytes += perValue + len(text)
			}
		}
	}
	return bytes
}

func (p *pipeline) begin(c *connector) error {
	p.add("BEGIN ISOLATION LEVEL READ COMMITTED")
	p.add(c.settings)
	if c.searchPath == nil {
		return nil
	}
	// pgx prepares a trip's statements before it runs any, and they need the path.
	p.add("SELECT set_config('search_path', $1, true)", *c.searchPath)
	return p.send()
}

// begun reports whether the server has the transaction open.
func (p *pipeline) begun() bool { return p.conn.PgConn().TxStatus() != 'I' }

// abandon rolls back what is not committed, if need be by hanging up.
func (p *pipeline) abandon() {
	if !p.begun() {
		return
	}
	if _, err := p.conn.Exec(p.ctx, "ROLLBACK"); err != nil {
		_ = p.conn.Close(p.ctx)
	}
}

// transactPostgres takes only the connection from database/sql, which cannot
// send several statements at once.
func (t *session) transactPostgres(db *sql.DB, work func(*session) error) error {
	var pooled *sql.Conn
	if pooled, t.err = db.Conn(t.ctx); t.err != nil {
		return nil
	}
	defer pooled.Close()
	return pooled.Raw(func(raw any) error {
		c := raw.(*connection)
		t.pipe = &pipeline{ctx: t.ctx, conn: c.Conn.Conn()}
		defer t.pipe.abandon()
		t.err = t.pipe.begin(c.connector)
		if err := work(t); err != nil || t.err != nil {
			return err
		}
		t.commitPostgres()
		return nil
	})
}

func (t *session) commitPostgres() {
	// A connection that broke in the pool must fail before the commit, to be retried.
	if !t.pipe.begun() {
		_ = t.pipe.send()
	}
	t.pipe.add("COMMIT")
	t.committing = t.pipe.err == nil
	t.err = t.pipe.send()
}
