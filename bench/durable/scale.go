package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs"
)

const (
	smallJobs  = 1000
	runsPerJob = 10
	apps       = 20
)

type query struct {
	name string
	ask  func(*jobs.Scheduler) error
}

func ignore[T any](_ T, err error) error { return err }

func runs(q jobs.RunQuery) func(*jobs.Scheduler) error {
	return func(s *jobs.Scheduler) error { return ignore(s.Runs(ctx, q)) }
}

func list(q jobs.JobQuery) func(*jobs.Scheduler) error {
	return func(s *jobs.Scheduler) error { return ignore(s.List(ctx, q)) }
}

var (
	someApps = []string{"app-3", "app-7", "no-such-app"}
	queries  = []query{
		{"page of history", runs(jobs.RunQuery{})},
		{"page of failed runs of three apps", runs(jobs.RunQuery{Apps: someApps, States: []jobs.State{jobs.Failed}})},
		{"page of history, an hour back", runs(jobs.RunQuery{To: time.Now().Add(-time.Hour)})},
		{"recent runs of 50 jobs", func(s *jobs.Scheduler) error {
			names := make([]string, 50)
			for i := range names {
				names[i] = fmt.Sprint("job-", i*19)
			}
			return ignore(s.RecentRuns(ctx, names, runsPerJob))
		}},
		{"page of jobs", list(jobs.JobQuery{After: "job-5"})},
		{"page of jobs of three apps", list(jobs.JobQuery{Apps: someApps})},
		{"search that finds nothing", list(jobs.JobQuery{Search: "nothing"})},
		{"paused jobs, of which there are none", list(jobs.JobQuery{Paused: new(true)})},
		{"page of failing jobs", list(jobs.JobQuery{Failing: true})},
		{"latest failing jobs", func(s *jobs.Scheduler) error { return ignore(s.Failing(ctx, someApps, 10)) }},
		{"next jobs of an app that has none", func(s *jobs.Scheduler) error { return ignore(s.Upcoming(ctx, someApps[2:], 10)) }},
		{"counts", func(s *jobs.Scheduler) error { return ignore(s.Counts(ctx, nil)) }},
		{"names of apps and groups", func(s *jobs.Scheduler) error { return errors.Join(ignore(s.Apps(ctx)), ignore(s.Groups(ctx))) }},
	}
)

func printScale(databases []database) error {
	rows := [][]string{{"median of 5"}, {"---"}}
	for _, q := range queries {
		rows = append(rows, []string{q.name})
	}
	rows = append(rows, []string{"idle node: its CPU time, per second"})
	for _, d := range databases {
		for _, n := range []int{smallJobs, *stored} {
			column := []string{fmt.Sprintf("%s, %d jobs, %d runs", d.name, n, n*runsPerJob), "--:"}
			err := d.with(func(s *jobs.Scheduler, target string) error {
				if err := fill(s, d, target, n); err != nil {
					return err
				}
				for _, q := range queries {
					took, err := median(func() error { return q.ask(s) })
					if err != nil {
						return err
					}
					column = append(column, ms(took))
				}
				busy, err := idleCost(target)
				column = append(column, ms(busy))
				return err
			})
			if err != nil {
				return err
			}
			for i := range rows {
				rows[i] = append(rows[i], column[i])
			}
		}
	}
	for _, row := range rows {
		fmt.Println("| " + strings.Join(row, " | ") + " |")
	}
	return nil
}

func median(ask func() error) (time.Duration, error) {
	times := make([]time.Duration, 5)
	for i := range times {
		began := time.Now()
		if err := ask(); err != nil {
			return 0, err
		}
		times[i] = time.Since(began)
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

// fill puts n yearly jobs, and writes their past runs in SQL, which is quicker
// than running them. One in a hundred has failed.
func fill(s *jobs.Scheduler, d database, target string, n int) error {
	all := make([]jobs.Job, n)
	for i := range all {
		all[i] = jobs.Job{
			Name: fmt.Sprint("job-", i), Group: fmt.Sprint("group-", i%100), App: fmt.Sprint("app-", i%apps), Handler: "report",
			Triggers: []jobs.Trigger{jobs.Every(365*24*time.Hour + time.Duration(i)*time.Second)},
		}
	}
	for chunk := range slices.Chunk(all, 20_000) {
		if err := s.Put(ctx, chunk...); err != nil {
			return err
		}
	}
	db, err := sql.Open(d.driver, target)
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	script := []string{"UPDATE punctual_schedules SET failures = 1, failed_at = job_id WHERE job_id % 100 = 4"}
	if d.driver == "sqlite" {
		script = append(script, "PRAGMA cache_size = -500000")
	}
	for round := range runsPerJob {
		planned := fmt.Sprintf("%d + id * 1000", time.Now().Add(time.Duration(round-runsPerJob)*time.Hour).UnixNano())
		script = append(script, fmt.Sprintf(`INSERT INTO punctual_runs
			(id, job_id, job, app, state, planned_at, started_at, ended_at, attempt, shards, last_id, times, cause, handler, node, worker, message, params)
			SELECT id + %d, id, name, app, CASE WHEN id %% 100 = 4 THEN 'failed' ELSE 'succeeded' END, %s, %[2]s, %[2]s,
				1, 0, 0, 1, 'trigger', 'report', 'node', '', '12 rows', '' FROM punctual_jobs`, round*n, planned))
	}
	if d.driver == "pgx" {
		script = append(script, "VACUUM ANALYZE") // as autovacuum would have, over the time that such a history takes
	}
	for _, statement := range script {
		if _, err := db.ExecContext(context.Background(), statement); err != nil {
			return err
		}
	}
	return nil
}
