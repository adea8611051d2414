package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A session is one Read or one transaction. It keeps its first error, after
// which it does nothing.
type session struct {
	store *Store
	ctx   context.Context
	db    interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
	}
	err        error
	committing bool

	preparing  *sql.Tx              // set if statements are to be prepared
	unprepared map[string]*sql.Stmt // those that the store does not have yet
}

func (t *session) Err() error { return t.err }

func (t *session) Now() time.Time {
	if t.store.dialect.now == "" {
		return time.Now().UTC()
	}
	now := time.Unix(0, t.number(t.store.dialect.now)).UTC()
	if t.err == nil {
		t.store.clockOffset.Store(int64(time.Until(now)))
	}
	return now
}

func (t *session) transact(db *sql.DB, write func(*session) error) error {
	var tx *sql.Tx
	if t.err = whileBusy(func() (err error) { tx, err = db.BeginTx(t.ctx, nil); return err }); t.err != nil {
		return nil
	}
	defer func() { _ = tx.Rollback() }()
	t.db = tx
	if t.store.dialect.prepares {
		// The transaction still ends with the context; this spares a goroutine per statement.
		t.ctx = context.WithoutCancel(t.ctx)
		t.preparing, t.unprepared = tx, map[string]*sql.Stmt{}
	}
	if err := write(t); err != nil || t.err != nil {
		return err
	}
	t.committing, t.err = true, tx.Commit()
	return nil
}

// statement is nil after an error.
func (t *session) statement(query string) *sql.Stmt {
	if t.err != nil {
		return nil
	}
	if kept, ok := t.store.statements.Load(query); ok {
		return t.preparing.StmtContext(t.ctx, kept.(*sql.Stmt))
	}
	if t.unprepared[query] == nil {
		t.unprepared[query], t.err = t.preparing.PrepareContext(t.ctx, query)
	}
	return t.unprepared[query]
}

// exec returns how many rows were affected.
func (t *session) exec(query string, args ...any) (affected int64) {
	var result sql.Result
	if t.preparing == nil && t.err == nil {
		result, t.err = t.db.ExecContext(t.ctx, query, args...)
	} else if stmt := t.statement(query); stmt != nil {
		result, t.err = stmt.ExecContext(t.ctx, args...)
	}
	if t.err == nil {
		affected, t.err = result.RowsAffected()
	}
	return affected
}

// repeat is exec for a statement that is about to run many times.
func (t *session) repeat(query string) func(args []any) {
	if t.preparing == nil {
		return func(args []any) { t.exec(query, args...) }
	}
	stmt := t.statement(query)
	return func(args []any) {
		if t.err == nil {
			_, t.err = stmt.ExecContext(t.ctx, args...)
		}
	}
}

// scan reads each row into dest, and then calls each.
func (t *session) scan(query string, args, dest []any, each func()) {
	var rows *sql.Rows
	if t.preparing == nil && t.err == nil {
		rows, t.err = t.db.QueryContext(t.ctx, query, args...)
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

// A filter builds a WHERE clause. Values only ever become parameters.
type filter struct {
	dialect    *dialect
	hint       string // follows the table's name
	conditions []string
	args       []any
}

func (t *session) filter(conditions ...string) *filter {
	return &filter{dialect: t.store.dialect, conditions: conditions}
}

// param adds a parameter and returns its placeholder.
func (f *filter) param(value any) string {
	switch v := value.(type) {
	case time.Time:
		value = nanos(v)
	case []int64, []string:
		if f.dialect == sqlite {
			list, _ := json.Marshal(v) // cannot fail for these types
			value = string(list)
		}
	}
	f.args = append(f.args, value)
	return "$" + strconv.Itoa(len(f.args))
}

// and adds a condition, in which each %s stands for one of the values.
func (f *filter) and(condition string, values ...any) *filter {
	params := make([]any, len(values))
	for i, value := range values {
		params[i] = f.param(value)
	}
	f.conditions = append(f.conditions, fmt.Sprintf(condition, params...))
	return f
}

func (f *filter) andIf(wanted bool, condition string, values ...any) *filter {
	if wanted {
		f.and(condition, values...)
	}
	return f
}

func (f *filter) in(column string, list any) *filter {
	return f.and(fmt.Sprintf(f.dialect.in, column, "%s"), list)
}

// apps restricts nothing if apps is nil.
func (f *filter) apps(column string, apps []string) *filter {
	if apps != nil {
		f.in(column, apps)
	}
	return f
}

func (f *filter) contains(column, part string) *filter {
	return f.andIf(part != "", fmt.Sprintf(f.dialect.contains, column, "%s"), part)
}

// using names the index for SQLite, which has no statistics to choose it by.
func (f *filter) using(index string) *filter {
	if f.dialect == sqlite {
		f.hint = " INDEXED BY " + index
	}
	return f
}

func (f *filter) where() string {
	if len(f.conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(f.conditions, " AND ")
}

// limit is empty for 0.
func (f *filter) limit(n int) string {
	if n == 0 {
		return ""
	}
	return " LIMIT " + f.param(int64(n))
}
