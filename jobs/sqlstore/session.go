package sqlstore

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// A session is one Read or one transaction. It keeps its first error, after
// which it does nothing.
type session struct {
	store      *Store
	ctx        context.Context
	err        error
	committing bool
	tookInbox  bool

	// One of these is set, except in a Read of SQLite, which needs no transaction.
	pipe *pipeline // on PostgreSQL
	tx   *sql.Tx   // on SQLite

	unprepared map[string]*sql.Stmt // the statements of tx that the store does not have yet
}

func (t *session) Err() error { return t.err }

func (t *session) Now() time.Time {
	if t.store.dialect.now == "" {
		return time.Now().UTC()
	}
	now := t.pipe.clock
	t.pipe.clock = time.Time{} // a second call wants a later time
	if now.IsZero() {
		now = time.Unix(0, t.number(t.store.dialect.now)).UTC()
	}
	if t.err == nil {
		t.store.clockOffset.Store(int64(time.Until(now)))
	}
	return now
}

func (t *session) transact(db *sql.DB, write func(*session) error) error {
	if t.store.dialect == postgres {
		return t.transactPostgres(db, write)
	}
	if t.err = whileBusy(func() (err error) { t.tx, err = db.BeginTx(t.ctx, nil); return err }); t.err != nil {
		return nil
	}
	defer func() { _ = t.tx.Rollback() }()
	// The transaction still ends with the context; this spares a goroutine per statement.
	t.ctx = context.WithoutCancel(t.ctx)
	t.unprepared = map[string]*sql.Stmt{}
	if err := write(t); err != nil || t.err != nil {
		return err
	}
	t.committing, t.err = true, t.tx.Commit()
	return nil
}

// statement is nil after an error.
func (t *session) statement(query string) *sql.Stmt {
	if t.err != nil {
		return nil
	}
	if kept, ok := t.store.statements.Load(query); ok {
		return t.tx.StmtContext(t.ctx, kept.(*sql.Stmt))
	}
	if t.unprepared[query] == nil {
		t.unprepared[query], t.err = t.tx.PrepareContext(t.ctx, query)
	}
	return t.unprepared[query]
}

// exec returns how many rows were affected.
func (t *session) exec(query string, args ...any) (affected int64) {
	if t.pipe != nil && t.err == nil {
		t.pipe.add(query, args...).Exec(func(tag pgconn.CommandTag) error {
			affected = tag.RowsAffected()
			return nil
		})
		t.err = t.pipe.send()
	} else if stmt := t.statement(query); stmt != nil {
		var result sql.Result
		if result, t.err = stmt.ExecContext(t.ctx, args...); t.err == nil {
			affected, t.err = result.RowsAffected()
		}
	}
	return affected
}

// post is exec for a write that need not be waited for. Later statements see it,
// but its error may show only with the next of them, or with the commit.
func (t *session) post(query string, args ...any) { t.poster(query)(args) }

// poster is post for a statement that is about to run many times.
func (t *session) poster(query string) func(args []any) {
	if t.pipe != nil {
		return func(args []any) {
			if t.err == nil {
				t.pipe.add(query, slices.Clone(args)...)
				t.err = t.pipe.err
			}
		}
	}
	stmt := t.statement(query)
	return func(args []any) {
		if t.err == nil {
			_, t.err = stmt.ExecContext(t.ctx, args...)
		}
	}
}

// script runs several statements that have no parameters, and prepares none.
func (t *session) script(text string) {
	if t.pipe == nil {
		_, t.err = t.tx.ExecContext(t.ctx, text)
	} else if t.err = t.pipe.send(); t.err == nil {
		_, t.err = t.pipe.conn.Exec(t.ctx, text)
	}
}

// scan reads each row into dest, and then calls each.
func (t *session) scan(query string, args, dest []any, each func()) {
	if t.err != nil {
		return
	}
	if t.pipe == nil {
		t.scanSQLite(query, args, dest, each)
		return
	}
	t.pipe.add(query, args...).Query(func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, dest, func() error { each(); return nil })
		return err
	})
	t.err = t.pipe.send()
}

func (t *session) scanSQLite(query string, args, dest []any, each func()) {
	var rows *sql.Rows
	if t.tx == nil {
		rows, t.err = t.store.reader.QueryContext(t.ctx, query, args...)
	} else if stmt := t.statement(query); stmt != nil {
		rows, t.err = stmt.QueryContext(t.ctx, args...)
	}
	if t.err != nil {
		return
	}
	defer rows.Close()
	for rows.Next() {
		if t.err = rows.Scan(dest...); t.err != nil {
			return
		}
		each()
	}
	t.err = rows.Err()
}

// number is 0 if the query has no row.
func (t *session) number(query string, args ...any) (n int64) {
	t.scan(query, args, []any{intField[int64]{&n}}, func() {})
	return n
}

func (t *session) numbers(query string, args ...any) (all []int64) {
	var n int64
	t.scan(query, args, []any{intField[int64]{&n}}, func() { all = append(all, n) })
	return all
}

func (t *session) tally(query string, args ...any) map[string]int {
	var key string
	var n int
	all := map[string]int{}
	t.scan(query, args, []any{&key, &n}, func() { all[key] = n })
	return all
}
