package sqlstore

import (
	"fmt"
	"strings"
)

// A table reads and writes rows of type R in bulk. Its first column is its key.
// PostgreSQL gets many rows as one array per column in a single statement; SQLite,
// which has no round trips to save, one prepared statement per row.
type table[R any] struct {
	name             string
	columns          []column[R]
	names            string   // of the columns
	complete         func(*R) // nil unless some fields follow from others
	inserts, updates writing
	onConflict       string // makes an insert replace a row of the same key
}

// A writing is a statement in two forms: for one row, and for arrays of them.
type writing struct{ row, arrays string }

func (w writing) and(suffix string) writing { return writing{w.row + suffix, w.arrays + suffix} }

func newTable[R any](name string, columns ...column[R]) *table[R] {
	var names, params, arrays, elements, setParams []string
	for i, c := range columns {
		param, kind := fmt.Sprintf("$%d", i+1), "bigint"
		if c.text != nil {
			kind = "text"
		}
		array := param + "::" + kind + "[]"
		element := fmt.Sprintf("coalesce(u.%s, (SELECT (%s)[1]))", c.name, array) // see column.array
		if c.nullable {
			element = fmt.Sprintf("NULLIF(%s, '%d')", element, int64(noTime))
		}
		names, params = append(names, c.name), append(params, param)
		arrays, elements = append(arrays, "unnest("+array+") AS "+c.name), append(elements, element)
		setParams = append(setParams, c.name+" = "+param)
	}
	insertArrays := fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM (SELECT %s) AS u", name, list(names), list(elements), list(arrays))
	onConflict := replaceOnConflict(columns, 1)
	return &table[R]{
		name: name, columns: columns, onConflict: onConflict,
		names: list(names),
		inserts: writing{
			row:    fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", name, list(names), list(params)),
			arrays: insertArrays,
		},
		updates: writing{
			row: fmt.Sprintf("UPDATE %s SET %s WHERE %s", name, list(setParams[1:]), setParams[0]),
			// The rows exist, so each insert becomes an update by key. An UPDATE with a
			// join, if planned while the table was small, could scan the table for each row.
			arrays: insertArrays + onConflict,
		},
	}
}

func list(items []string) string { return strings.Join(items, ", ") }

// replaceOnConflict makes an insert replace the row that has the same values in the
// first so many columns.
func replaceOnConflict[R any](columns []column[R], keys int) string {
	key := collect(columns[:keys], func(c column[R]) string { return c.name })
	rest := collect(columns[keys:], func(c column[R]) string { return c.name + " = excluded." + c.name })
	return fmt.Sprintf(" ON CONFLICT (%s) DO UPDATE SET %s", list(key), list(rest))
}

// completing has each row that is read passed to complete.
func (tb *table[R]) completing(complete func(*R)) *table[R] {
	tb.complete = complete
	return tb
}

// find returns the rows that pass f. The suffix orders, limits or locks them.
func (tb *table[R]) find(t *session, f *filter, suffix string) []*R {
	return tb.read(t, "SELECT "+tb.names+" FROM "+tb.name+f.where()+suffix, f.args)
}

// read scans any columns that follow the table's own into extra.
func (tb *table[R]) read(t *session, query string, args []any, extra ...any) (rows []*R) {
	var row R
	dest := collect(tb.columns, func(c column[R]) any { return c.dest(&row) })
	t.scan(query, args, append(dest, extra...), func() { rows = append(rows, new(row)) })
	if tb.complete != nil {
		for _, row := range rows {
			tb.complete(row)
		}
	}
	return rows
}

// get returns the rows with the given keys.
func (tb *table[R]) get(t *session, keys []int64, suffix string) (rows []*R) {
	if len(keys) == 0 {
		return nil
	}
	return tb.find(t, t.filter().in(tb.columns[0].name, keys), suffix)
}

func (tb *table[R]) insert(t *session, rows []*R) { tb.write(t, tb.inserts, rows) }
func (tb *table[R]) update(t *session, rows []*R) { tb.write(t, tb.updates, rows) }

func (tb *table[R]) upsert(t *session, rows []*R) {
	tb.write(t, tb.inserts.and(tb.onConflict), rows)
}

func (tb *table[R]) delete(t *session, keys []int64) {
	if len(keys) > 0 {
		f := t.filter().in(tb.columns[0].name, keys)
		t.post("DELETE FROM "+tb.name+f.where(), f.args...)
	}
}

// A statement is full when it has reached either of these. Both the driver and the server
// copy a statement whole several times, which is slow once it outgrows the processor's cache.
const (
	rowsPerStatement = 2000
	textPerStatement = 256 << 10 // bytes
)

// inStatements splits rows into the parts that one statement each writes.
func (tb *table[R]) inStatements(rows []*R) (parts [][]*R) {
	first, bytes := 0, 0
	for i, row := range rows {
		bytes += tb.textBytes(row)
		if part := rows[first : i+1]; len(part) == rowsPerStatement || bytes >= textPerStatement || i == len(rows)-1 {
			parts = append(parts, part)
			first, bytes = i+1, 0
		}
	}
	return parts
}

func (tb *table[R]) textBytes(row *R) (bytes int) {
	for i := range tb.columns {
		if text := tb.columns[i].text; text != nil {
			bytes += len(text(row))
		}
	}
	return bytes
}

func (tb *table[R]) write(t *session, w writing, rows []*R) {
	if len(rows) == 0 {
		return
	}
	args := make([]any, len(tb.columns))
	if t.store.dialect == postgres && len(rows) > 1 {
		for _, part := range tb.inStatements(rows) {
			for i := range tb.columns {
				args[i] = tb.columns[i].array(part)
			}
			t.post(w.arrays, args...)
		}
		return
	}
	post := t.poster(w.row)
	for _, row := range rows {
		for i := range tb.columns {
			args[i] = tb.columns[i].value(row)
		}
		post(args)
	}
}
