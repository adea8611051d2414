package sqlstore

import (
	"fmt"
	"slices"
	"strings"
)

// A table reads and writes rows of type R in bulk. Its first column is its key.
// PostgreSQL gets one array per column in a single statement; SQLite, which has
// no round trips to save, one prepared statement per row.
type table[R any] struct {
	name             string
	columns          []column[R]
	names            string // of the columns
	inserts, updates map[*dialect]string
	onConflict       string // makes an insert replace a row of the same key
}

func newTable[R any](name string, columns ...column[R]) *table[R] {
	var names, params, arrays, elements, setParams, setElements []string
	for i, c := range columns {
		param, kind, element := fmt.Sprintf("$%d", i+1), "bigint", "u."+c.name
		if c.text != nil {
			kind = "text"
		}
		if c.nullable {
			element = fmt.Sprintf("NULLIF(%s, '%d')", element, int64(noTime))
		}
		names, params = append(names, c.name), append(params, param)
		arrays, elements = append(arrays, param+"::"+kind+"[]"), append(elements, element)
		setParams, setElements = append(setParams, c.name+" = "+param), append(setElements, c.name+" = excluded."+c.name)
	}
	list := func(items []string) string { return strings.Join(items, ", ") }
	insertArrays := fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM unnest(%s) AS u(%[2]s)", name, list(names), list(elements), list(arrays))
	onConflict := fmt.Sprintf(" ON CONFLICT (%s) DO UPDATE SET %s", names[0], list(setElements[1:]))
	return &table[R]{
		name: name, columns: columns, onConflict: onConflict,
		names: list(names),
		inserts: map[*dialect]string{
			sqlite:   fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", name, list(names), list(params)),
			postgres: insertArrays,
		},
		updates: map[*dialect]string{
			sqlite: fmt.Sprintf("UPDATE %s SET %s WHERE %s", name, list(setParams[1:]), setParams[0]),
			// The rows exist. A join, planned while the table was small, could scan it for each.
			postgres: insertArrays + onConflict,
		},
	}
}

// find returns the rows that pass f. The suffix orders, limits or locks them.
func (tb *table[R]) find(t *session, f *filter, suffix string) []*R {
	return tb.read(t, "SELECT "+tb.names+" FROM "+tb.name+f.where()+suffix, f.args)
}

// take deletes the rows that pass f, and returns them in no order.
func (tb *table[R]) take(t *session, f *filter) []*R {
	return tb.read(t, "DELETE FROM "+tb.name+f.where()+" RETURNING "+tb.names, f.args)
}

func (tb *table[R]) read(t *session, query string, args []any) (rows []*R) {
	var row R
	dest := collect(tb.columns, func(c column[R]) any { return c.dest(&row) })
	t.scan(query, args, dest, func() { rows = append(rows, new(row)) })
	return rows
}

// get returns the rows with the given keys.
func (tb *table[R]) get(t *session, keys []int64, suffix string) (rows []*R) {
	if len(keys) == 0 {
		return nil
	}
	return tb.find(t, t.filter().in(tb.columns[0].name, keys), suffix)
}

func (tb *table[R]) insert(t *session, rows []*R) { tb.write(t, tb.inserts[t.store.dialect], rows) }
func (tb *table[R]) update(t *session, rows []*R) { tb.write(t, tb.updates[t.store.dialect], rows) }

func (tb *table[R]) upsert(t *session, rows []*R) {
	tb.write(t, tb.inserts[t.store.dialect]+tb.onConflict, rows)
}

func (tb *table[R]) delete(t *session, keys []int64) {
	if len(keys) > 0 {
		f := t.filter().in(tb.columns[0].name, keys)
		t.exec("DELETE FROM "+tb.name+f.where(), f.args...)
	}
}

// rowsPerStatement keeps a statement far below PostgreSQL's limit of 1 GB.
const rowsPerStatement = 2000

func (tb *table[R]) write(t *session, query string, rows []*R) {
	if len(rows) == 0 {
		return
	}
	args := make([]any, len(tb.columns))
	if t.store.dialect == postgres {
		for chunk := range slices.Chunk(rows, rowsPerStatement) {
			for i := range tb.columns {
				args[i] = tb.columns[i].array(chunk)
			}
			t.exec(query, args...)
		}
		return
	}
	stmt := t.statement(query)
	for _, row := range rows {
		if t.err != nil {
			return
		}
		for i := range tb.columns {
			args[i] = tb.columns[i].value(row)
		}
		_, t.err = stmt.ExecContext(t.ctx, args...)
	}
}
