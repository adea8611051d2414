package sqlstore

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/records"
	"github.com/punctual/punctual/jobs/internal/remote"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

// testdata/v1.db and v1.sql were written with schema version 1, from Monday
// 2027-01-04 to Wednesday. They are never made again: every later release must
// carry on from them.
func onVersion1(t *testing.T, test func(t *testing.T, target, empty string)) {
	onFixture(t, "v1", test)
}

// onFixture gives a test a copy of a stored database, and an empty one of the same kind.
func onFixture(t *testing.T, name string, test func(t *testing.T, target, empty string)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		dir := t.TempDir()
		require.NoError(t, os.CopyFS(dir, os.DirFS("testdata")))
		test(t, filepath.Join(dir, name+".db"), filepath.Join(dir, "new.db"))
	})
	t.Run("postgres", func(t *testing.T) {
		dump, err := os.ReadFile("testdata/" + name + ".sql")
		require.NoError(t, err)
		target := pgtest.URL(t)
		_, err = connect(t, target).ExecContext(ctx, string(dump))
		require.NoError(t, err)
		test(t, target, pgtest.URL(t))
	})
}

func isPostgres(target string) bool { return strings.HasPrefix(target, "postgres:") }

// connect reaches a database as another application would.
func connect(t *testing.T, target string) *sql.DB {
	driver := "sqlite"
	if isPostgres(target) {
		driver = "pgx"
	}
	db, err := sql.Open(driver, target)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func rowsOf(t *testing.T, db *sql.DB, query string) (columns []string, all [][]sql.NullString) {
	rows, err := db.QueryContext(ctx, query)
	require.NoError(t, err)
	defer rows.Close()
	columns, err = rows.Columns()
	require.NoError(t, err)
	for rows.Next() {
		row, dest := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for i := range row {
			dest[i] = &row[i]
		}
		require.NoError(t, rows.Scan(dest...))
		all = append(all, row)
	}
	require.NoError(t, rows.Err())
	return columns, all
}

func schemaOf(t *testing.T, target string) [][]sql.NullString {
	query := "SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL"
	if isPostgres(target) {
		query = `SELECT indexdef FROM pg_indexes WHERE schemaname = 'public' UNION ALL
			SELECT concat_ws(' ', table_name, column_name, data_type, is_nullable, collation_name, column_default)
			FROM information_schema.columns WHERE table_schema = 'public'`
	}
	_, schema := rowsOf(t, connect(t, target), query)
	return schema
}

func TestUpgradeKeepsEveryValue(t *testing.T) {
	onVersion1(t, func(t *testing.T, target, empty string) {
		db, before := connect(t, target), map[string][][]sql.NullString{}
		for _, table := range []string{"jobs", "schedules", "open_runs", "runs", "attempts", "rollups", "records"} {
			columns, rows := rowsOf(t, db, "SELECT * FROM punctual_"+table)
			require.NotEmpty(t, rows, table)
			before["SELECT "+strings.Join(columns, ", ")+" FROM punctual_"+table] = rows
		}
		open(t, target)
		for query, rows := range before {
			_, after := rowsOf(t, db, query)
			assert.Subset(t, after, rows, query)
		}
		open(t, empty)
		assert.ElementsMatch(t, schemaOf(t, empty), schemaOf(t, target), "a released migration was edited")
	})
}

func TestUpgradeFromVersion1(t *testing.T) { onVersion1(t, carryOnFromVersion1) }

func carryOnFromVersion1(t *testing.T, target, _ string) {
	store := open(t, target)
	clock := fakeclock.New(time.Date(2027, 1, 6, 0, 0, 0, 0, time.UTC))
	s := jobs.NewScheduler(store, jobs.WithClock(clock))
	for _, handler := range []string{"ok", "fail"} {
		s.Handle(handler, func(context.Context, jobs.Run) error { return nil })
	}
	running, stop := context.WithCancel(ctx)
	done := make(chan error)
	go func() { done <- s.Run(running) }()
	require.NoError(t, s.WaitStarted(ctx))
	shards, err := remote.For(s).HandedOff(ctx, remote.HandedOffQuery{App: "billing"})
	require.NoError(t, err)
	require.Len(t, shards, 3)
	for _, shard := range shards {
		_, err := remote.For(s).Complete(ctx, remote.Result{AttemptID: shard.ID, State: jobs.Succeeded})
		require.NoError(t, err)
	}
	clock.Advance(5 * 24 * time.Hour)
	stop()
	require.NoError(t, <-done)

	page, err := s.Runs(ctx, jobs.RunQuery{States: []jobs.State{jobs.Succeeded}})
	require.NoError(t, err)
	successes := map[string]int{}
	for _, run := range page.Runs {
		successes[run.Job]++
	}
	assert.Equal(t, map[string]int{"nightly": 5, "child": 5, "flaky": 1, "wide": 1}, successes)
	record, err := records.In(s, "users").Get(ctx, "admin")
	require.NoError(t, err)
	assert.Equal(t, "kept", string(record.Value))
}

func TestJobsOfVersion1TakeRequests(t *testing.T) {
	onVersion1(t, func(t *testing.T, target, _ string) {
		clock := fakeclock.New(time.Date(2027, 1, 6, 0, 0, 0, 0, time.UTC))
		s := jobs.NewScheduler(open(t, target), jobs.WithClock(clock))
		require.NoError(t, s.Enqueue(ctx, jobs.Request{Job: "child", Key: "direct"}))
		tx, err := connect(t, target).BeginTx(ctx, nil)
		require.NoError(t, err)
		require.NoError(t, s.EnqueueTx(ctx, tx, jobs.Request{Job: "child", Key: "committed", At: clock.Now().Add(time.Second)}))
		require.NoError(t, tx.Commit())

		s.Handle("ok", func(context.Context, jobs.Run) error { return nil })
		running, stop := context.WithCancel(ctx)
		done := make(chan error)
		go func() { done <- s.Run(running) }()
		require.NoError(t, s.WaitStarted(ctx))
		clock.Advance(time.Second)
		stop()
		require.NoError(t, <-done)
		page, err := s.Runs(ctx, jobs.RunQuery{Job: "child", States: []jobs.State{jobs.Succeeded}, Limit: 2})
		require.NoError(t, err)
		require.Len(t, page.Runs, 2)
		assert.Equal(t, []string{"committed", "direct"}, []string{page.Runs[0].Key, page.Runs[1].Key})
	})
}

func TestUpgradeFindsEndedJobs(t *testing.T) {
	onVersion1(t, func(t *testing.T, target, _ string) {
		for name, cursors := range map[string]string{"held": ",,,1;,5,,0;", "nightly": ",,,1;7,,,2;"} {
			_, err := connect(t, target).ExecContext(ctx,
				"UPDATE punctual_schedules SET cursors = $1 WHERE job_id = (SELECT id FROM punctual_jobs WHERE name = $2)", cursors, name)
			require.NoError(t, err)
		}
		page, err := jobs.NewScheduler(open(t, target)).List(ctx, jobs.JobQuery{Ended: true})
		require.NoError(t, err)
		require.Len(t, page.Jobs, 1)
		assert.Equal(t, "held", page.Jobs[0].Name)
	})
}
