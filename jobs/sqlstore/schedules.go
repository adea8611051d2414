package sqlstore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
)

func (t *session) Schedules(jobIDs []int64) []*storage.Schedule {
	return t.schedulesOf(jobIDs, nil, "")
}

func (t *session) LockSchedules(jobIDs []int64, names ...string) []*storage.Schedule {
	return t.schedulesOf(jobIDs, names, t.store.dialect.forUpdate)
}

// schedulesOf reads the schedules of the jobs that have one of the IDs or names. It
// locks in one order, so that two transactions cannot deadlock.
func (t *session) schedulesOf(jobIDs []int64, names []string, lock string) []*storage.Schedule {
	f := t.filter()
	if len(jobIDs) > 0 {
		f.in("id", slices.Compact(slices.Sorted(slices.Values(jobIDs))))
	}
	if len(names) > 0 {
		f.in("name", slices.Compact(slices.Sorted(slices.Values(names))))
	}
	if len(f.conditions) == 0 {
		return nil
	}
	jobs := strings.Join(collect(f.conditions, func(condition string) string { return "SELECT id FROM punctual_jobs WHERE " + condition }), " UNION ")
	if t.store.dialect == sqlite {
		f.conditions = []string{"job_id IN (" + jobs + ")"}
		return scheduleTable.find(t, f, " ORDER BY job_id")
	}
	newest := "SELECT " + scheduleTable.names + " FROM punctual_schedules WHERE job_id = job.id ORDER BY version DESC LIMIT 1" + lock
	// The caller reads the clock next, so each row brings the time along to save a round
	// trip. The last row's time, which is the one kept, is after all the locks were taken.
	query := "SELECT newest.*, " + postgresClock + " FROM (" + jobs + " ORDER BY id) AS job, LATERAL (" + newest + ") AS newest"
	return scheduleTable.read(t, query, f.args, timeField{&t.pipe.clock})
}

// nextVersions updates schedules on PostgreSQL, and adds one to their versions. The primary
// key is (job_id, version), so the form for many rows inserts each with its stored version,
// and updates the row that it conflicts with.
var nextVersions = writing{
	row: strings.Replace(scheduleTable.updates.row, "version = $2", "version = $2::bigint + 1", 1) + " AND version = $2",
	arrays: strings.NewReplacer(
		"(job_id)", "(job_id, version)",
		"excluded.version", "excluded.version + 1",
	).Replace(scheduleTable.updates.arrays),
}

func (t *session) updateSchedules(schedules []*storage.Schedule) {
	if t.store.dialect == sqlite {
		scheduleTable.update(t, schedules)
		return
	}
	scheduleTable.write(t, nextVersions, schedules)
	for _, s := range schedules {
		s.Version++ // in case the transaction writes it again
	}
}

func (t *session) JobsAhead(horizon time.Time, waiting bool) []int64 {
	ahead := "latest > $1 OR busy_at > $1 OR queued_at > $1" +
		" OR failed_for > $1 OR wake_at > $1 AND (request_at <= $1 OR resume_at <= $1 OR starts <> '')" +
		` OR request_at > $1 AND EXISTS (SELECT 1 FROM punctual_requests AS r
			WHERE r.job_id = punctual_schedules.job_id AND tenant = '' AND due_at = request_at AND seq = request_head AND added_at > $1)` +
		` OR tenants_at > $1 AND (SELECT due_at <= $1 OR added_at > $1 FROM punctual_requests AS r
			WHERE r.job_id = punctual_schedules.job_id AND tenant <> '' ORDER BY due_at, seq LIMIT 1)`
	if waiting {
		ahead += " OR next_at > $1 OR retry_at > $1 OR request_seq > 0"
	}
	return t.numbers("SELECT job_id FROM punctual_schedules WHERE "+ahead+
		" UNION SELECT id FROM punctual_jobs WHERE updated_at > $1 ORDER BY 1", nanos(horizon))
}

const byWake = " ORDER BY wake_at, priority DESC, job_id"

func (t *session) Wakes(queues []string) (wakes []storage.Wake) {
	if len(queues) == 0 {
		return nil
	}
	from, began := t.store.bookmarks.start(queues), time.Now()
	f := t.filter()
	first := "SELECT %s FROM punctual_schedules WHERE queue = list.value AND wake_at >= " + f.param(from) + byWake + " LIMIT 1"
	query := fmt.Sprintf("SELECT list.value, ("+first+"), coalesce(("+first+"), 0) FROM "+f.dialect.elements,
		"wake_at", "priority", f.param(queues))
	var w storage.Wake
	t.scan(query, f.args, []any{&w.Queue, timeField{&w.At}, intField[int]{&w.Priority}}, func() { wakes = append(wakes, w) })
	if t.err == nil {
		t.store.bookmarks.found(wakes, from, time.Since(began))
	}
	wakes = slices.DeleteFunc(wakes, func(w storage.Wake) bool { return w.At.IsZero() })
	slices.SortStableFunc(wakes, func(a, b storage.Wake) int {
		return cmp.Or(a.At.Compare(b.At), cmp.Compare(b.Priority, a.Priority))
	})
	return wakes
}

func (t *session) LockDue(first storage.Wake, now time.Time, limit int) []*storage.Schedule {
	t.store.bookmarks.claimedAt(now)
	f := t.filter().and("queue = %s AND wake_at >= %s AND wake_at <= %s", first.Queue, first.At, now)
	return scheduleTable.find(t, f, byWake+f.limit(limit)+t.store.dialect.skipLocked)
}

func (t *session) CountWakes(queues []string, at time.Time, limit int) int {
	f := t.filter().in("queue", queues).and("wake_at = %s", at)
	return len(t.numbers("SELECT 1 FROM punctual_schedules"+f.where()+f.limit(limit), f.args...))
}
