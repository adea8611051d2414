package sqlstore

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
)

func (t *session) Backlogs(jobID int64, now time.Time, limit int) (backlogs []storage.Backlog) {
	// read runs a query that ends in a condition. jobColumn is where it has the job's ID.
	read := func(kind storage.BacklogKind, query, jobColumn, suffix string) {
		f := t.filter()
		if strings.Contains(query, "{now}") {
			query = strings.ReplaceAll(query, "{now}", f.param(now))
		}
		if jobID != 0 {
			query += " AND " + jobColumn + " = " + f.param(jobID)
		}
		b := storage.Backlog{Kind: kind}
		dest := []any{&b.Queue, &b.App, intField[int]{&b.Count}, timeField{&b.Oldest}}
		t.scan(query+suffix, f.args, dest, func() {
			if b.Count > 0 {
				backlogs = append(backlogs, b)
			}
		})
	}
	readRuns := func(kind storage.BacklogKind, since, condition string) {
		read(kind, "SELECT handler, app, count(*), min("+since+") FROM punctual_open_runs WHERE "+condition, "job_id", " GROUP BY handler, app")
	}
	const firstDue = "coalesce(ready_at, planned_at)"
	parked := strconv.FormatInt(nanos(storage.Parked), 10)

	read(storage.DueRuns, "SELECT queue, app, count(*), min(next_at) FROM punctual_schedules WHERE next_at IS NOT NULL AND next_at <= {now}",
		"job_id", " GROUP BY queue, app")
	readRuns(storage.DueRuns, "CASE WHEN attempt = 0 THEN "+firstDue+" ELSE due_at END",
		"state IN ('queued', 'retrying') AND resting = 0 AND unserved = 0 AND due_at <= {now}")
	readRuns(storage.DueRequests, "due_at", "resting = 1 AND due_at <= {now}")
	readRuns(storage.ParkedOnKeys, firstDue, "state = 'queued' AND resting = 1 AND due_at = "+parked)
	readRuns(storage.UnservedRuns, firstDue, "unserved = 1 AND resting = 0")
	readRuns(storage.StuckRuns, "CAST(NULL AS BIGINT)", "stuck = 1")

	// Each guard uses the schedule's counts to skip the jobs that can have no due request in
	// that source.
	for i, guard := range []string{"s.request_at <= {now}", "s.requests > s.line_requests"} {
		due := "SELECT due_at FROM " + t.requestSources()[i] + " AND job_id = s.job_id AND due_at <= {now} ORDER BY due_at LIMIT "
		read(storage.DueRequests, fmt.Sprintf("SELECT s.queue, s.app, (SELECT count(*) FROM (%s%d) AS due), (%[1]s1) FROM punctual_schedules AS s WHERE s.requests > 0 AND %[3]s",
			due, limit, guard), "s.job_id", "")
	}
	request := "SELECT planned_at FROM punctual_requests AS r WHERE r." + t.store.dialect.jobID + " = o.job_id AND r.request_key = o.request_key AND r." + hasKey
	read(storage.ParkedOnKeys, "SELECT handler, app, count(*), min(planned) FROM (SELECT job_id, handler, app, ("+request+") AS planned"+
		" FROM punctual_open_runs AS o WHERE followed = 1 AND o."+hasKey+") AS held WHERE planned <= {now}", "job_id", " GROUP BY handler, app")
	return backlogs
}
