package sqlstore

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
)

var inboxTable = newTable("punctual_inbox", append([]column[storage.Request]{
	intColumn("id", func(r *storage.Request) *int64 { return &r.Seq }), // the database draws it
	textColumn("job", func(r *storage.Request) *string { return &r.Job }),
}, requestColumns...)...)

// rowsPerDeposit keeps the parameters of a statement few, as SQLite's drivers
// take quadratic time to bind them.
const rowsPerDeposit = 50

// Deposit serves package jobs. It locks no row, so no node waits for the caller's
// transaction, and it uses nothing of any one driver.
func (s *Store) Deposit(exec storage.Exec, d storage.Deposit) (bool, error) {
	if len(d.IfJobs) > rowsPerDeposit {
		return false, nil
	}
	for chunk := range slices.Chunk(d.Requests, rowsPerDeposit) {
		f := &filter{dialect: s.dialect}
		query := s.insertIntoInbox(f, chunk, d.Now)
		if len(d.IfJobs) > 0 {
			query += " WHERE " + s.haveRoom(f, d.IfJobs, d.IfAtMost)
		}
		inserted, err := exec(query, f.args...)
		if err != nil {
			return false, s.describe(fmt.Errorf("adding requests in the caller's transaction, which must be on this database: %w", err))
		}
		if inserted == 0 {
			return false, nil
		}
		d.IfJobs = nil // the first statement has decided for all
	}
	return true, nil
}

func (s *Store) insertIntoInbox(f *filter, requests []*storage.Request, now time.Time) string {
	clock := s.dialect.now
	if !now.IsZero() {
		clock = "SELECT CAST(" + f.param(now) + " AS BIGINT)"
	}
	rows := collect(requests, func(r *storage.Request) string {
		return fmt.Sprintf("(%s, CAST(%s AS BIGINT), %s, %s)", f.param(r.Job), f.param(r.Planned), f.param(r.Key), f.param(r.Params))
	})
	return fmt.Sprintf(`INSERT INTO %spunctual_inbox (job, planned_at, added_at, request_key, params)
		SELECT column1, coalesce(nullif(column2, %d), now), now, column3, column4
		FROM (%s AS now) AS clock, (VALUES %s) AS given`, s.schema, int64(noTime), clock, strings.Join(rows, ", "))
}

// haveRoom is a condition: the jobs exist, and none has over limit requests.
func (s *Store) haveRoom(f *filter, jobs []string, limit int) string {
	names := collect(jobs, func(name string) string { return f.param(name) })
	return fmt.Sprintf(`(SELECT count(*) FROM %spunctual_jobs AS j WHERE name IN (%s) AND deleted = 0 AND
		(SELECT requests FROM %[1]spunctual_schedules WHERE job_id = j.id ORDER BY version DESC LIMIT 1) <= %[3]s) = %d`,
		s.schema, strings.Join(names, ", "), f.param(int64(limit)), len(jobs))
}

func (t *session) InboxJobs() []string {
	return t.distinct("job", "punctual_inbox WHERE true", math.MaxInt32)
}

func (t *session) TakeInbox(job string, limit int) []*storage.Request {
	f := t.filter().and("job = %s", job)
	f.conditions = []string{"id IN (SELECT id FROM punctual_inbox" + f.where() + " ORDER BY job, id" + f.limit(limit) + ")"}
	requests := inboxTable.take(t, f)
	slices.SortFunc(requests, func(a, b *storage.Request) int { return cmp.Compare(a.Seq, b.Seq) })
	return requests
}
