package main

import (
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs"
)

const (
	apps    = 20
	tenants = 1000
)

// seed puts yearly jobs, and writes their history in SQL, which is quicker than
// living through it. Every job has ten runs. Those of the first page have a
// thousand more, in every state, and every app has been busy in every minute.
// A tenth of the jobs run for tenants, and a quarter of the runs have been rerun.
func seed(s *jobs.Scheduler, driver, target string) error {
	if err := seedJobs(s); err != nil {
		return err
	}
	if err := seedRequests(s); err != nil {
		return err
	}
	return runSQL(driver, target, history())
}

func jobName(i int) string { return fmt.Sprintf("job-%06d", i) }

// seedJobs makes job 3 the root of a flow of ten steps, and gives every tenth job a calendar.
func seedJobs(s *jobs.Scheduler) error {
	if err := s.PutCalendar(ctx, jobs.Calendar{Name: "holidays", Dates: []string{"12-30", "12-31"}}); err != nil {
		return err
	}
	all, month := make([]jobs.Job, *stored), time.Now().AddDate(0, 6, 0).Month()
	for i := range all {
		yearly := jobs.Cron(fmt.Sprintf("%d %d %d %d *", i%60, i%24, 1+i%28, month)).In("Europe/Berlin")
		if i%10 == 0 {
			yearly.Calendar = "holidays"
		}
		all[i] = jobs.Job{
			Name: jobName(i), Group: fmt.Sprint("group-", i%100), App: fmt.Sprint("app-", i%apps), Handler: "report",
			Triggers: []jobs.Trigger{yearly},
		}
		if 3 <= i && i < 11 {
			all[i].Children = []string{jobName(i + 1), jobName(i + 2)}
		}
	}
	for chunk := range slices.Chunk(all, 20_000) {
		if err := s.Put(ctx, chunk...); err != nil {
			return err
		}
	}
	return nil
}

// seedRequests gives them all to job 7, where they wait for tomorrow, shared among its tenants.
func seedRequests(s *jobs.Scheduler) error {
	tomorrow, batch := time.Now().AddDate(0, 0, 1), make([]jobs.Request, *stored/10)
	for n := range 100 {
		for i := range batch {
			key := fmt.Sprintf("order-%02d%05d", n, i)
			batch[i] = jobs.Request{Job: jobName(7), Key: key, Tenant: fmt.Sprint("tenant-", i%tenants), Params: key, At: tomorrow.Add(time.Duration(n) * time.Minute)}
		}
		if err := s.Enqueue(ctx, batch...); err != nil {
			return err
		}
	}
	return nil
}

func history() []string {
	now, hour, minute := time.Now().Truncate(time.Hour).UnixNano(), int64(time.Hour), int64(time.Minute)
	// A statement that starts with this has the table n, of i from 0 to count-1.
	counting := func(count int) string {
		return fmt.Sprintf("WITH RECURSIVE n(i) AS (SELECT CAST(0 AS BIGINT) UNION ALL SELECT i + 1 FROM n WHERE i < %d) ", count-1)
	}
	runs := func(count int, id, state, planned, where string) string {
		return counting(count) + fmt.Sprintf(`INSERT INTO punctual_runs
			(id, job_id, job, app, state, planned_at, started_at, ended_at, attempt, shards, last_id, place, times, cause, handler, node, worker, message, params, tenant, rerun_as)
			SELECT %s, id, name, app, %s, %s, %[3]s, %[3]s + 1000000, 1, 0, 0, %[1]s, 1, 'trigger', 'report', 'node', '', '12 rows', '',
				CASE WHEN number %% 10 = 3 THEN 'tenant-' || (number %% 1000) ELSE '' END, CASE WHEN i %% 4 = 0 THEN 1 ELSE 0 END
			FROM n CROSS JOIN (SELECT id, name, app, CAST(substr(name, 5) AS BIGINT) AS number FROM punctual_jobs) AS numbered
			WHERE %[4]s`, id, state, planned, where)
	}
	rollups := func(width int64, count int) string {
		return counting(count) + fmt.Sprintf(`INSERT INTO punctual_rollups
			(width, app, start_at, succeeded, failed, canceled, skipped, missed, started, lateness_sum, lateness_max)
			SELECT %d, app, %d - i * %[1]d, 50, 1, 0, 0, 0, 51, 51000000, 3000000 FROM n CROSS JOIN (SELECT DISTINCT app FROM punctual_jobs) AS apps`,
			width, now+hour)
	}
	// Each entry is of the same time: only the keys order them.
	entry := fmt.Sprintf(`{"time":%q,"user":"admin","address":"192.0.2.1","action":"ran job","subject":"job-000003","detail":"run 1"}`,
		time.Now().Add(time.Minute).Format(time.RFC3339))
	audit := func(namespace, prefix string, count int) string {
		return counting(count) + fmt.Sprintf(`INSERT INTO punctual_records (namespace, name, version, value)
			SELECT '%s', '%s' || (1000000000 + i), 1, '%s' FROM n`, namespace, prefix, entry)
	}
	return []string{
		fmt.Sprintf("UPDATE punctual_jobs SET created_at = %d", now-30*24*hour),
		fmt.Sprintf(`UPDATE punctual_schedules SET failures = 1, failed_at = %d + job_id, failed_run = 5
			WHERE job_id IN (SELECT id FROM punctual_jobs WHERE name LIKE '%%04')`, now),
		runs(10, fmt.Sprintf("1 + number + i * %d", *stored), "CASE WHEN number % 100 = 4 THEN 'failed' ELSE 'succeeded' END",
			fmt.Sprintf("%d + (i - 10) * %d + number * 1000", now, 12*hour), "true"),
		runs(1000, fmt.Sprintf("%d + 1 + number + i * 50", 10**stored),
			"CASE i % 10 WHEN 0 THEN 'failed' WHEN 1 THEN 'canceled' WHEN 2 THEN 'skipped' WHEN 3 THEN 'missed' ELSE 'succeeded' END",
			fmt.Sprintf("%d - i * %d + number", now, minute), "number < 50"),
		"UPDATE punctual_runs SET flow_id = 4, parent_id = id - 1, cause = 'parent' WHERE id BETWEEN 5 AND 13",
		rollups(minute, 2*24*60),
		rollups(hour, 8*24),
		audit("console.audit", "", 2**stored),
		audit("console.audit.uses", jobName(3)+"\t", *stored/5),
		audit("console.audit.changes", jobName(3)+"\t", 1000),
	}
}

func runSQL(driver, target string, script []string) error {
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
