package sqlstore

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/punctual/punctual/jobs/internal/storage"
)

// stretchFields are how a query names the parts of a [storage.Stretch].
var stretchFields = []string{"given.job", "given.tenant", "given.due", "given.seq", "given.size"}

// stretchesAsRows makes a table of many stretches, for PostgreSQL.
const stretchesAsRows = "unnest($1::bigint[], $2::text[], $3::bigint[], $4::bigint[], $5::bigint[]) AS given(job, tenant, due, seq, size)"

func stretchArrays(stretches []storage.Stretch) []any {
	return []any{
		collect(stretches, func(s storage.Stretch) int64 { return s.JobID }),
		collect(stretches, func(s storage.Stretch) string { return s.Tenant }),
		collect(stretches, func(s storage.Stretch) int64 { return nanos(s.From.DueAt) }),
		collect(stretches, func(s storage.Stretch) int64 { return s.From.Seq }),
		collect(stretches, func(s storage.Stretch) int64 { return int64(s.Limit) }),
	}
}

// forOneStretch turns the fields in a query into parameters, for SQLite.
func forOneStretch(query string) string {
	for i, field := range stretchFields {
		query = strings.ReplaceAll(query, field, "$"+strconv.Itoa(i+1))
	}
	return query
}

func stretchArgs(s storage.Stretch) []any {
	return []any{s.JobID, s.Tenant, nanos(s.From.DueAt), s.From.Seq, int64(s.Limit)}
}

// inStretches returns the rows that a query finds for each stretch. rest is the query
// from the table's name on. PostgreSQL answers for all stretches in one statement.
// SQLite cannot, but it has no round trips to save.
func (tb *table[R]) inStretches(t *session, stretches []storage.Stretch, rest string) (rows []*R) {
	query := "SELECT " + tb.names + " FROM " + tb.name + rest
	switch {
	case len(stretches) == 0:
	case t.store.dialect == postgres:
		rows = tb.read(t, "SELECT found.* FROM "+stretchesAsRows+", LATERAL ("+query+") AS found", stretchArrays(stretches))
	default:
		query = forOneStretch(query)
		for _, s := range stretches {
			rows = append(rows, tb.read(t, query, stretchArgs(s))...)
		}
	}
	return rows
}

// named returns the rows of some jobs that have the given texts in a column, none of
// which is empty. jobID is how the index that finds them spells the job's ID.
func (tb *table[R]) named(t *session, names []storage.Name, jobID, column, index string) (rows []*R) {
	for chunk := range slices.Chunk(names, rowsPerStatement) {
		f := t.filter()
		jobs := f.param(collect(chunk, func(n storage.Name) int64 { return n.JobID }))
		texts := f.param(collect(chunk, func(n storage.Name) string { return n.Text }))
		query := fmt.Sprintf("SELECT %s FROM %s%s WHERE %s <> '' AND ", tb.names, tb.name, t.indexedBy(index), column)
		if t.store.dialect == postgres {
			// OFFSET 0 keeps the planner from making a join of it, which could scan the whole index.
			query = fmt.Sprintf("SELECT found.* FROM unnest(%s::bigint[], %s::text[]) AS given(job, name), LATERAL (%s%s = given.job AND %s = given.name OFFSET 0) AS found",
				jobs, texts, query, jobID, column)
		} else {
			query += fmt.Sprintf("(job_id, %s) IN (SELECT %s ->> key, value FROM json_each(%s))", column, jobs, texts)
		}
		rows = append(rows, tb.read(t, query, f.args)...)
	}
	return rows
}

// indexedBy follows a table's name. It names the index for SQLite, which has no
// statistics to choose it by. The empty name leaves the choice free.
func (t *session) indexedBy(index string) string {
	if t.store.dialect == sqlite && index != "" {
		return " INDEXED BY " + index
	}
	return ""
}
