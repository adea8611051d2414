package sqlstore

import (
	"fmt"
	"strings"

	"github.com/punctual/punctual/jobs/internal/storage"
)

// notSystem is the condition that a column does not name a system job or its queue.
func notSystem(column string) string {
	return "substr(" + column + ", 1, 1) <> '" + storage.SystemPrefix + "'"
}

// hasChildren is the condition of the index punctual_jobs_parents.
const hasChildren = "substr(refs, 2, 6) = 'child '"

const isPaused = "paused + group_paused > 0"

func (t *session) Jobs(ids []int64) []*storage.Job { return jobTable.get(t, ids, "") }

func (t *session) JobsByName(names []string) []*storage.Job {
	if len(names) == 0 {
		return nil
	}
	return jobTable.find(t, t.filter().in("name", names), "")
}

// maxSearchWords keeps a pasted text within what a database takes. The last
// word is then all the rest.
const maxSearchWords = 20

func (t *session) jobFilter(q storage.JobFilter) *filter {
	f := t.filter("deleted = 0").and(notSystem("name"))
	for _, word := range strings.SplitN(strings.Join(strings.Fields(q.Search), " "), " ", maxSearchWords) {
		f.contains("search", word)
	}
	ofChild := strings.HasPrefix(q.Ref, storage.ChildRef)
	return f.apps("app", q.Apps).
		andIf(ofChild, hasChildren).andIf(q.Ref != "" && !ofChild, "refs <> ''").contains("refs", q.Ref).
		andIf(q.Group != "", "job_group = %s", q.Group).
		andIf(q.Paused != nil && *q.Paused, isPaused).
		andIf(q.Paused != nil && !*q.Paused, "NOT "+isPaused).
		andIf(q.Failing, "id IN (SELECT job_id FROM punctual_schedules WHERE failed_at IS NOT NULL)").
		andIf(q.Ended, hasEnded).
		andIf(q.After != "", "name > %s", q.After)
}

// hasEnded is the condition for JobFilter.Ended. It looks for open runs in their own table,
// because a schedule's Running and Serving leave out the requests that are between two
// attempts.
const hasEnded = `id IN (SELECT job_id FROM punctual_schedules AS s WHERE triggers_ended = 1 AND requests = 0
		AND NOT EXISTS (SELECT 1 FROM punctual_open_runs AS r WHERE r.job_id = s.job_id))`

func (t *session) CountJobs(q storage.JobFilter) int {
	f := t.jobFilter(q)
	return int(t.number("SELECT count(*) FROM punctual_jobs"+f.where(), f.args...))
}

func (t *session) FindJobs(q storage.JobFilter) []*storage.Job {
	f := t.jobFilter(q)
	// The inner query needs only an index; the wide rows are read for one page.
	page := t.filter("id IN (SELECT id FROM punctual_jobs" + f.where() + " ORDER BY name" + f.limit(q.Limit) + ")")
	page.args = f.args
	return jobTable.find(t, page, " ORDER BY name")
}

const liveJobs = "punctual_jobs WHERE deleted = 0"

func (t *session) Groups(limit int) []string { return t.distinct("job_group", liveJobs, limit) }
func (t *session) Apps(limit int) []string   { return t.distinct("app", liveJobs, limit) }

func (t *session) Queues(limit int) []string {
	return t.distinct("queue", "punctual_schedules WHERE wake_at IS NOT NULL", limit)
}

// distinct hops along the column's index from one value to the next.
func (t *session) distinct(column, rows string, limit int) (names []string) {
	next := fmt.Sprintf("(SELECT %s FROM %s AND %[1]s > %%s ORDER BY %[1]s LIMIT 1)", column, rows)
	query := "WITH RECURSIVE hop(value) AS (SELECT " + fmt.Sprintf(next, "''") +
		" UNION ALL SELECT " + fmt.Sprintf(next, "hop.value") + " FROM hop WHERE value IS NOT NULL)" +
		" SELECT value FROM hop WHERE value IS NOT NULL LIMIT $1"
	var name string
	t.scan(query, []any{limit}, []any{&name}, func() { names = append(names, name) })
	return names
}

func (t *session) Counts(apps []string) (c storage.Counts) {
	f := t.filter("deleted = 0").and(notSystem("name")).apps("app", apps)
	t.scan("SELECT count(*), count(*) FILTER (WHERE "+isPaused+") FROM punctual_jobs"+f.where(),
		f.args, []any{&c.Jobs, &c.Paused}, func() {})
	f = t.filter("failed_at IS NOT NULL").and(notSystem("queue")).apps("app", apps)
	c.Failing = int(t.number("SELECT count(*) FROM punctual_schedules"+f.where(), f.args...))
	f = t.filter("requests > 0").and(notSystem("queue")).apps("app", apps)
	c.Requests = int(t.number("SELECT CAST(coalesce(sum(requests), 0) AS BIGINT) FROM punctual_schedules"+f.where(), f.args...))
	f = t.filter("stuck = 1").apps("app", apps)
	c.Stuck = int(t.number("SELECT count(*) FROM punctual_open_runs"+f.where(), f.args...))
	f = t.filter(notSystem("job")).apps("app", apps)
	t.scan("SELECT count(*) FILTER (WHERE state <> 'queued'), count(*) FILTER (WHERE state = 'queued' AND resting = 0) FROM punctual_open_runs"+f.where(),
		f.args, []any{&c.Running, &c.Queued}, func() {})
	return c
}

func (t *session) Failing(apps []string, limit int) []*storage.Schedule {
	f := t.filter("failed_at IS NOT NULL").and(notSystem("queue")).apps("app", apps)
	return scheduleTable.find(t, f, " ORDER BY failed_at DESC"+f.limit(limit))
}

func (t *session) Upcoming(apps []string, limit int) []*storage.Schedule {
	f := t.filter("next_at IS NOT NULL").apps("app", apps)
	return scheduleTable.find(t, f, " ORDER BY next_at"+f.limit(limit))
}

func (t *session) LockCatalog() { t.lockByName("punctual_catalog") }

// lockByName keeps out all others who ask for the same name, until the commit.
func (t *session) lockByName(name string) {
	if lock := t.store.dialect.lockByName; lock != "" {
		t.post(lock, name)
	}
}

func (t *session) Save(c *storage.Changes) {
	jobTable.delete(t, c.DeletedJobs)
	jobTable.insert(t, c.NewJobs)
	jobTable.update(t, c.Jobs)
	scheduleTable.delete(t, c.DeletedJobs)
	scheduleTable.insert(t, c.NewSchedules)
	t.updateSchedules(c.Schedules)
	t.store.bookmarks.saving(c.NewSchedules)
	t.store.bookmarks.saving(c.Schedules)
	openRunTable.delete(t, c.ClosedRuns)
	openRunTable.insert(t, c.NewOpenRuns)
	openRunTable.update(t, c.OpenRuns)
	t.addHistory(c.EndedRuns)
	t.removeSuccesses(c.EndedRuns)
	attemptTable.insert(t, c.BegunAttempts)
	attemptTable.upsert(t, c.Attempts)
	logEndTable.upsert(t, c.LogEnds)
	t.addRollups(c.Rollups) // last, as every node wants the same rows
	t.store.noteDeadRows(max(len(c.Schedules), len(c.ClosedRuns)))
}
