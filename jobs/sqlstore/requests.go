package sqlstore

import (
	"slices"
	"time"
	"unicode"

	"github.com/punctual/punctual/jobs/internal/storage"
)

var requestColumns = []column[storage.Request]{
	timeColumn("planned_at", func(r *storage.Request) *time.Time { return &r.Planned }),
	timeColumn("added_at", func(r *storage.Request) *time.Time { return &r.Added }),
	textColumn("request_key", func(r *storage.Request) *string { return &r.Key }),
	textColumn("params", func(r *storage.Request) *string { return &r.Params }),
}

var requestTable = newTable("punctual_requests", append([]column[storage.Request]{
	intColumn("job_id", func(r *storage.Request) *int64 { return &r.JobID }),
	timeColumn("due_at", func(r *storage.Request) *time.Time { return &r.DueAt }),
	intColumn("seq", func(r *storage.Request) *int64 { return &r.Seq }),
}, requestColumns...)...)

const (
	hasKey  = "request_key <> ''" // lets a query use the index of keys
	byPlace = " ORDER BY due_at, seq"
)

func (t *session) FindRequests(q storage.RequestFilter) []*storage.Request {
	f := t.filter().and("job_id = %s", q.JobID)
	if q.KeyPrefix == "" {
		f.and("(due_at, seq) >= (%s, %s)", q.From.DueAt, q.From.Seq)
		return requestTable.find(t, f, byPlace+f.limit(q.Limit))
	}
	f.and(hasKey+" AND request_key >= %s AND request_key < %s", q.KeyPrefix, q.KeyPrefix+string(unicode.MaxRune)).
		andIf(q.AfterKey != "", "request_key > %s", q.AfterKey)
	return requestTable.find(t, f, " ORDER BY request_key"+f.limit(q.Limit))
}

func (t *session) AddRequests(requests []*storage.Request) { requestTable.insert(t, requests) }

// RemoveRequests takes those of the last time apart. Given a pair as the upper
// bound, PostgreSQL would read on through all that share that time.
func (t *session) RemoveRequests(jobID int64, first, last storage.Place) {
	const remove = "DELETE FROM punctual_requests WHERE job_id = $1 AND "
	if first.DueAt.Before(last.DueAt) {
		t.post(remove+"(due_at, seq) >= ($2, $3) AND due_at < $4", jobID, nanos(first.DueAt), first.Seq, nanos(last.DueAt))
		first.Seq = 0
	}
	t.post(remove+"due_at = $2 AND seq BETWEEN $3 AND $4", jobID, nanos(last.DueAt), first.Seq, last.Seq)
}

func (t *session) RemoveKeys(jobID int64, keys []string) (removed []*storage.Request) {
	for chunk := range slices.Chunk(keys, rowsPerStatement) {
		f := t.filter(hasKey).and("job_id = %s", jobID).in("request_key", chunk).using("punctual_requests_key")
		removed = append(removed, requestTable.take(t, f)...)
	}
	return removed
}

func (t *session) RemoveAhead(jobID int64, horizon time.Time) []*storage.Request {
	f := t.filter("planned_at = added_at").and("job_id = %s AND due_at > %s AND added_at > %[2]s", jobID, horizon)
	return requestTable.take(t, f)
}

func (t *session) Backlogs(now time.Time, limit int) (backlogs []storage.Backlog) {
	var b storage.Backlog
	read := func(query string, args ...any) {
		dest := []any{&b.Queue, &b.App, intField[int]{&b.Due}, timeField{&b.Oldest}, intField[int]{&b.Stuck}}
		t.scan(query, args, dest, func() { backlogs = append(backlogs, b) })
	}
	read(`SELECT queue, app, CAST(sum(`+t.store.dialect.greatest+`(queued, 1)) AS BIGINT), min(wake_at), 0 FROM punctual_schedules
		WHERE wake_at IS NOT NULL AND wake_at <= $1 AND (request_at IS NULL OR request_at > $1) GROUP BY queue, app`, nanos(now))
	read(`SELECT s.queue, s.app, (SELECT count(*) FROM (SELECT 1 FROM punctual_requests AS r
			WHERE r.job_id = s.job_id AND r.due_at >= s.request_at AND r.due_at <= $1 LIMIT $2) AS due), s.request_at, 0
		FROM punctual_schedules AS s JOIN punctual_jobs AS j ON j.id = s.job_id
		WHERE s.request_at IS NOT NULL AND s.request_at <= $1 AND NOT `+isPaused, nanos(now), limit)
	read("SELECT handler, app, 0, NULL, count(*) FROM punctual_open_runs WHERE stuck = 1 GROUP BY handler, app")
	return backlogs
}
