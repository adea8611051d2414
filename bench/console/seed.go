package main

import (
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs"
)

const apps = 20

// seed puts yearly jobs, and writes their history in SQL, which is quicker than
// living through it. Every job has ten runs. Those of the first page have a
// thousand more, in every state, and every app has been busy in every minute.
func seed(s *jobs.Scheduler, driver, target string) error {
	all, month := make([]jobs.Job, *stored), time.Now().AddDate(0, 6, 0).Month()
	for i := range all {
		all[i] = jobs.Job{
			Name: fmt.Sprintf("job-%06d", i), Group: fmt.Sprint("group-", i%100), App: fmt.Sprint("app-", i%apps), Handler: "report",
			Triggers: []jobs.Trigger{jobs.Cron(fmt.Sprintf("%d %d %d %d *", i%60, i%24, 1+i%28, month)).In("Europe/Berlin")},
		}
	}
	for chunk := range slices.Chunk(all, 20_000) {
		if err := s.Put(ctx, chunk...); err != nil {
			return err
		}
	}

	now, hour, minute := time.Now().Truncate(time.Hour).UnixNano(), int64(time.Hour), int64(time.Minute)
	// A statement that starts with this has the table n, of i from 0 to count-1.
	counting := func(count int) string {
		return fmt.Sprintf("WITH RECURSIVE n(i) AS (SELECT CAST(0 AS BIGINT) UNION ALL SELECT i + 1 FROM n WHERE i < %d) ", count-1)
	}
	runs := func(count int, id, state, planned, where string) string {
		return counting(count) + fmt.Sprintf(`INSERT INTO punctual_runs
			(id, job_id, job, app, state, planned_at, started_at, ended_at, attempt, shards, last_id, times, cause, handler, node, worker, message, params)
			SELECT %s, id, name, app, %s, %s, %[3]s, %[3]s + 1000000, 1, 0, %[1]s, 1, 'trigger', 'report', 'node', '', '12 rows', ''
			FROM n CROSS JOIN punctual_jobs WHERE %[4]s`, id, state, planned, where)
	}
	rollups := func(width int64, count int) string {
		return counting(count) + fmt.Sprintf(`INSERT INTO punctual_rollups
			(width, app, start_at, succeeded, failed, canceled, skipped, missed, started, lateness_sum, lateness_max)
			SELECT %d, app, %d - i * %[1]d, 50, 1, 0, 0, 0, 51, 51000000, 3000000 FROM n CROSS JOIN (SELECT DISTINCT app FROM punctual_jobs) AS apps`,
			width, now+hour)
	}
	script := []string{
		fmt.Sprintf("UPDATE punctual_schedules SET failures = 1, failed_at = %d + job_id WHERE job_id %% 100 = 4", now),
		runs(10, fmt.Sprintf("id + i * %d", *stored), "CASE WHEN id % 100 = 4 THEN 'failed' ELSE 'succeeded' END",
			fmt.Sprintf("%d + (i - 10) * %d + id * 1000", now, 12*hour), "true"),
		runs(1000, fmt.Sprintf("%d + id + i * 50", 10**stored),
			"CASE i % 10 WHEN 0 THEN 'failed' WHEN 1 THEN 'canceled' WHEN 2 THEN 'skipped' WHEN 3 THEN 'missed' ELSE 'succeeded' END",
			fmt.Sprintf("%d - i * %d + id", now, minute), "id <= 50"),
		rollups(minute, 2*24*60),
		rollups(hour, 8*24),
	}
	if driver == "sqlite" {
		script = slices.Insert(script, 0, "PRAGMA cache_size = -500000")
	} else {
		script = append(script, "VACUUM ANALYZE") // as autovacuum would have, over the time that such a history takes
	}

	db, err := sql.Open(driver, target)
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	for _, statement := range script {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
