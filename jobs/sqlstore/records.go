package sqlstore

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/punctual/punctual/jobs/internal/storage"
)

func (t *session) Records(q storage.RecordFilter) (records []*storage.Record) {
	after, order := "name > %s", " ORDER BY name"
	if q.Reverse {
		after, order = "name < %s", " ORDER BY name DESC"
	}
	f := t.filter().and("namespace = %s AND (expires_at IS NULL OR expires_at > %s)", q.Namespace, q.Now).
		andIf(q.Key != "", "name = %s", q.Key).
		andIf(q.Prefix != "", "name >= %s AND name < %s", q.Prefix, q.Prefix+string(unicode.MaxRune)).
		andIf(q.After != "", after, q.After)
	r := storage.Record{Namespace: q.Namespace}
	query := "SELECT name, version, expires_at, value FROM punctual_records" + f.where() + order + f.limit(q.Limit)
	t.scan(query, f.args, []any{&r.Key, &r.Version, timeField{&r.Expires}, &r.Value}, func() { records = append(records, new(r)) })
	return records
}

const (
	insertRecords  = "INSERT INTO punctual_records (namespace, name, expires_at, value, version) VALUES "
	replaceRecords = ` ON CONFLICT (namespace, name) DO UPDATE
		SET expires_at = excluded.expires_at, value = excluded.value, version = punctual_records.version + 1`

	// recordsPerStatement is small, as SQLite's driver binds many parameters slowly.
	recordsPerStatement = 50
)

func recordArgs(r *storage.Record) []any {
	return []any{r.Namespace, r.Key, sql.NullInt64{Int64: nanos(r.Expires), Valid: !r.Expires.IsZero()}, r.Value}
}

func (t *session) SetRecords(records []*storage.Record) {
	for part := range slices.Chunk(records, recordsPerStatement) {
		var rows []string
		var args []any
		for _, r := range part {
			n := len(args)
			rows = append(rows, fmt.Sprintf("($%d, $%d, $%d, $%d, 1)", n+1, n+2, n+3, n+4))
			args = append(args, recordArgs(r)...)
		}
		t.exec(insertRecords+strings.Join(rows, ", ")+replaceRecords, args...)
	}
}

func (t *session) PutRecord(r *storage.Record, expect *int64, now time.Time) int64 {
	const upsert = insertRecords + "($1, $2, $3, $4, 1)" + replaceRecords
	args := recordArgs(r)
	switch {
	case expect == nil:
		return t.number(upsert+" RETURNING version", args...)
	case *expect == 0:
		return t.number(upsert+" WHERE punctual_records.expires_at <= $5 RETURNING version", append(args, nanos(now))...)
	}
	return t.number(`UPDATE punctual_records SET expires_at = $3, value = $4, version = version + 1
		WHERE namespace = $1 AND name = $2 AND (expires_at IS NULL OR expires_at > $5) AND version = $6 RETURNING version`,
		append(args, nanos(now), *expect)...)
}

func (t *session) DeleteRecord(namespace, key string) {
	t.exec("DELETE FROM punctual_records WHERE namespace = $1 AND name = $2", namespace, key)
}
