package sqlstore

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
)

var requestTable = newTable("punctual_requests",
	intColumn("job_id", func(r *storage.Request) *int64 { return &r.JobID }),
	textColumn("tenant", func(r *storage.Request) *string { return &r.Tenant }),
	timeColumn("due_at", func(r *storage.Request) *time.Time { return &r.DueAt }),
	intColumn("seq", func(r *storage.Request) *int64 { return &r.Seq }),
	timeColumn("planned_at", func(r *storage.Request) *time.Time { return &r.At }),
	timeColumn("added_at", func(r *storage.Request) *time.Time { return &r.Added }),
	textColumn("request_key", func(r *storage.Request) *string { return &r.Key }),
	textColumn("trace", func(r *storage.Request) *string { return &r.Trace }),
	textColumn("params", func(r *storage.Request) *string { return &r.Params }),
)

const (
	hasKey = "request_key <> ''" // lets a query use the index of keys

	fromStretchStart  = " WHERE job_id = given.job AND tenant = given.tenant AND (due_at, seq) >= (given.due, given.seq)"
	requestsOfStretch = fromStretchStart + " ORDER BY due_at, seq LIMIT given.size"
)

func (t *session) RequestsIn(stretches []storage.Stretch) []*storage.Request {
	return requestTable.inStretches(t, stretches, requestsOfStretch)
}

func (t *session) RestingRunsIn(stretches []storage.Stretch) []*storage.Run {
	return openRunTable.inStretches(t, stretches, t.indexedBy("punctual_open_runs_resting")+
		" WHERE resting = 1 AND "+t.store.dialect.jobID+" = given.job AND tenant = given.tenant AND (due_at, id) >= (given.due, given.seq)"+
		" ORDER BY due_at, id LIMIT given.size")
}

func (t *session) RequestsWithKeys(keys []storage.Name) []*storage.Request {
	return requestTable.named(t, keys, t.store.dialect.jobID, "request_key", "punctual_requests_key")
}

func (t *session) OpenRunsWithKeys(keys []storage.Name) []*storage.Run {
	return openRunTable.named(t, keys, t.store.dialect.jobID, "request_key", "punctual_open_runs_key")
}

func (t *session) RequestsAhead(jobID int64, horizon time.Time) []*storage.Request {
	return requestTable.find(t, t.filter("planned_at = added_at").and("job_id = %s AND added_at > %s", jobID, horizon), "")
}

func (t *session) AddRequests(requests []*storage.Request) { requestTable.insert(t, requests) }

func (t *session) RemoveRequests(stretches []storage.Stretch) {
	switch {
	case len(stretches) == 0:
	case t.store.dialect == postgres:
		t.post("DELETE FROM punctual_requests WHERE ctid = ANY(ARRAY(SELECT address FROM "+stretchesAsRows+
			", LATERAL (SELECT ctid AS address FROM punctual_requests"+requestsOfStretch+") AS found))", stretchArrays(stretches)...)
	default:
		last := "SELECT due_at, seq FROM punctual_requests" + fromStretchStart + " ORDER BY due_at, seq LIMIT 1 OFFSET given.size - 1"
		remove := t.poster(forOneStretch("DELETE FROM punctual_requests" + fromStretchStart + " AND (due_at, seq) <= (" + last + ")"))
		for _, s := range stretches {
			remove(stretchArgs(s))
		}
	}
}

// queuedReruns is the open runs that are requests and have yet to start, with the
// columns of requestTable.
const queuedReruns = `(SELECT job_id, tenant, due_at, id AS seq, planned_at, ready_at AS added_at, request_key, trace,
	CASE WHEN job_params = 1 THEN '' ELSE params END AS params
	FROM punctual_open_runs WHERE state = 'queued' AND resting = 1) AS reruns`

// requestSources are where the requests that have yet to start are, each in the order
// of its due times. Each ends in a condition, to which the job is to be added.
func (t *session) requestSources() []string {
	return []string{
		"punctual_requests WHERE tenant = ''",
		"punctual_requests" + t.indexedBy("punctual_requests_due") + " WHERE tenant <> ''",
		queuedReruns + " WHERE true",
	}
}

// FindRequests merges one index range of each source.
func (t *session) FindRequests(q storage.RequestFilter) []*storage.Request {
	f := t.filter().andIf(q.Tenant != "", "tenant = %s", q.Tenant)
	sources, order := t.requestSources(), " ORDER BY due_at, seq"
	if q.KeyPrefix != "" {
		sources = []string{"punctual_requests" + t.indexedBy("punctual_requests_key") + " WHERE true", queuedReruns + " WHERE true"}
		order = " ORDER BY request_key, seq"
		first := max(q.KeyPrefix, q.FromKey)
		f.and(hasKey+" AND "+f.dialect.jobID+" = %s", q.JobID).
			and("request_key >= %s AND request_key < %s", first, q.KeyPrefix+string(unicode.MaxRune)).
			and("(request_key > %s OR seq >= %s)", first, q.From.Seq)
	} else {
		f.and("job_id = %s AND (due_at, seq) >= (%s, %s)", q.JobID, q.From.DueAt, q.From.Seq)
		if q.Tenant != "" {
			sources = []string{"punctual_requests WHERE true", queuedReruns + " WHERE true"}
		}
	}
	conditions, limit := strings.Join(f.conditions, " AND "), f.limit(q.Limit)
	var parts []string
	for i, source := range sources {
		parts = append(parts, fmt.Sprintf("SELECT * FROM (SELECT %s FROM %s AND %s%s%s) AS part%d", requestTable.names, source, conditions, order, limit, i))
	}
	return requestTable.read(t, strings.Join(parts, " UNION ALL ")+order+limit, f.args)
}

func (t *session) FirstRequests(jobIDs []int64) map[int64]time.Time {
	first := map[int64]time.Time{}
	if len(jobIDs) == 0 {
		return first
	}
	f := t.filter().in("id", jobIDs)
	parts := collect(t.requestSources(), func(source string) string {
		return "SELECT id, (SELECT due_at FROM " + source + " AND job_id = job.id ORDER BY due_at LIMIT 1) FROM punctual_jobs AS job" + f.where()
	})
	var id int64
	var due time.Time
	t.scan(strings.Join(parts, " UNION ALL "), f.args, []any{intField[int64]{&id}, timeField{&due}}, func() {
		if !due.Equal(storage.Parked) {
			first[id] = when.Earliest(first[id], due)
		}
	})
	return first
}
