package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/alert"
	"github.com/punctual/punctual/jobs/internal/alerttest"
	"github.com/punctual/punctual/jobs/internal/remote"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

// testdata/v5.db and v5.sql were written with schema version 5, in the first 62 seconds of
// Monday 2027-01-04. They are never made again. Their jobs:
//
//	mail     three waiting requests, and two in the inbox, one of which replaces "moved"
//	flaky    a request that waits for its retry
//	hook     a request that a remote worker has, and one that is parked behind its key
//	late     a failed request with a queued rerun, and a failed manual run
//	broken   a failed run that had the job's parameters, "typo"
//	nightly  an open flow: "users" has succeeded, "orders" waits for a retry, "report" joins them
//
// The alerts of the three failures have not reached the channel "on-call".
func onVersion5(t *testing.T, test func(t *testing.T, target, empty string)) {
	onFixture(t, "v5", test)
}

var (
	version5Start = time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)
	version5End   = version5Start.Add(62 * time.Second)
)

func TestUpgradeFromVersion5KeepsEveryValue(t *testing.T) {
	onVersion5(t, func(t *testing.T, target, empty string) {
		// A queued rerun of a request now counts as a request, which changes these. The
		// other tests check them, and the inbox, by what they do.
		recounted := map[string][]string{"open_runs": {"resting"}, "schedules": {"requests", "queued", "resume_at", "request_seq"}}
		db, before := connect(t, target), map[string][][]sql.NullString{}
		for _, table := range []string{"jobs", "schedules", "requests", "open_runs", "runs", "attempts", "rollups", "records"} {
			columns, _ := rowsOf(t, db, "SELECT * FROM punctual_"+table)
			columns = slices.DeleteFunc(columns, func(column string) bool { return slices.Contains(recounted[table], column) })
			query := "SELECT " + strings.Join(columns, ", ") + " FROM punctual_" + table
			if table == "records" {
				query += " WHERE namespace <> '" + storeRecords + "'" // which Open adds
			}
			_, before[query] = rowsOf(t, db, query)
			require.NotEmpty(t, before[query], table)
		}
		open(t, target)
		for query, rows := range before {
			_, after := rowsOf(t, db, query)
			assert.ElementsMatch(t, rows, after, query)
		}
		open(t, empty)
		assert.ElementsMatch(t, schemaOf(t, empty), schemaOf(t, target), "a released migration was edited")
	})
}

func runsOf(t *testing.T, s *jobs.Scheduler, job string, states ...jobs.State) []jobs.Run {
	page, err := s.Runs(ctx, jobs.RunQuery{Job: job, States: states})
	require.NoError(t, err)
	return page.Runs
}

func TestWhatWaitedInVersion5Shows(t *testing.T) {
	onVersion5(t, func(t *testing.T, target, _ string) {
		s := jobs.NewScheduler(open(t, target), jobs.WithClock(fakeclock.New(version5End)))
		page, err := s.Requests(ctx, jobs.RequestQuery{Job: "mail"})
		require.NoError(t, err)
		assert.Equal(t, []jobs.Request{
			{Job: "mail", At: version5End, Params: "committed"},
			{Job: "mail", At: version5Start.Add(5 * time.Hour), Key: "waiting", Params: "waiting"},
			{Job: "mail", At: version5Start.Add(6 * time.Hour)},
			{Job: "mail", At: version5Start.Add(7 * time.Hour), Key: "moved", Params: `"after" the move, née \ é`},
		}, page.Requests)
		counts, err := s.Counts(ctx, nil)
		require.NoError(t, err)
		assert.Equal(t, jobs.Counts{Jobs: 9, Failing: 2, Running: counts.Running, Requests: 6}, counts)
		waiting, err := s.Waiting(ctx, "hook")
		require.NoError(t, err)
		assert.Equal(t, map[jobs.Hold]int{jobs.HeldByKey: 1}, waiting.Holds)

		failed, rerun := runsOf(t, s, "late", jobs.Failed), runsOf(t, s, "late", jobs.Queued)[0]
		late, err := s.Get(ctx, "late")
		require.NoError(t, err)
		assert.Equal(t, failed[0].ID, late.FailedRun)
		assert.Equal(t, rerun.ID, failed[1].RerunAs)
		_, err = s.Rerun(ctx, failed[1].ID)
		assert.ErrorIs(t, err, jobs.ErrConflict)

		for job, key := range map[string]string{"mail": "waiting", "flaky": "retrying", "hook": "busy", "late": "again"} {
			withdrawn, err := s.Withdraw(ctx, job, key)
			require.NoError(t, err)
			assert.Equal(t, 1, withdrawn, job)
		}
		counts, err = s.Counts(ctx, nil)
		require.NoError(t, err)
		assert.Equal(t, 3, counts.Requests)
	})
}

func TestWorkOfVersion5CarriesOn(t *testing.T) {
	onVersion5(t, func(t *testing.T, target, _ string) {
		clock := fakeclock.New(version5End)
		s := jobs.NewScheduler(open(t, target), jobs.WithClock(clock))
		var mu sync.Mutex
		var calls []string
		note := func(_ context.Context, run jobs.Run) error {
			mu.Lock()
			defer mu.Unlock()
			calls = append(calls, fmt.Sprintf("%s %q %q, attempt %d, in hour %d", run.Job, run.Key, run.Params, run.Attempt, clock.Now().Hour()))
			return nil
		}
		s.Handle("ok", note)
		s.Handle("fail", note)
		remote.For(s).Handle(func(ctx context.Context, d *remote.Dispatch) error {
			_, err := d.HandOff(ctx, "worker")
			return errors.Join(err, note(ctx, d.Run))
		})
		runNode(t, s)
		require.NoError(t, s.Put(ctx, jobs.Job{Name: "broken", Handler: "fail", Params: "mended"}))
		_, err := s.Rerun(ctx, runsOf(t, s, "broken")[0].ID)
		require.NoError(t, err)
		for range 2 {
			clock.Advance(time.Hour)
			held, err := remote.For(s).HandedOff(ctx, remote.HandedOffQuery{App: "billing"})
			require.NoError(t, err)
			require.Len(t, held, 1)
			_, err = remote.For(s).Complete(ctx, remote.Result{AttemptID: held[0].ID, State: jobs.Succeeded})
			require.NoError(t, err)
		}
		clock.Advance(12 * time.Hour)

		assert.ElementsMatch(t, []string{
			`mail "" "committed", attempt 1, in hour 0`,
			`late "again" "again", attempt 1, in hour 0`,
			`broken "" "mended", attempt 1, in hour 0`,
			`hook "busy" "parked", attempt 1, in hour 1`,
			`flaky "retrying" "retrying", attempt 2, in hour 3`,
			`orders "" "", attempt 2, in hour 3`,
			`report "" "", attempt 1, in hour 3`,
			`mail "waiting" "waiting", attempt 1, in hour 5`,
			`mail "" "own", attempt 1, in hour 6`,
			`mail "moved" "\"after\" the move, née \\ é", attempt 1, in hour 7`,
		}, calls)
		counts, err := s.Counts(ctx, nil)
		require.NoError(t, err)
		assert.Equal(t, jobs.Counts{Jobs: 9, Failing: 1}, counts, `the last failure of "late" was for a later time than its rerun`)
	})
}

func TestAlertsOfVersion5Arrive(t *testing.T) {
	onVersion5(t, func(t *testing.T, target, _ string) {
		// The channel is edited in place. PutChannel would ask for a delivery, which the upgrade must do without.
		hook, db := alerttest.NewChat(t, "webhook"), connect(t, target)
		channel := valueOf[string](t, db, "SELECT value FROM punctual_records WHERE namespace = 'alert.channels'")
		_, err := db.ExecContext(ctx, "UPDATE punctual_records SET value = $1 WHERE namespace = 'alert.channels'",
			[]byte(strings.Replace(channel, "http://127.0.0.1:1/hook", hook.URL, 1)))
		require.NoError(t, err)

		clock := fakeclock.New(version5End)
		s := jobs.NewScheduler(open(t, target), jobs.WithClock(clock))
		alerts, err := alert.New(ctx, s, alert.Config{})
		require.NoError(t, err)
		runNode(t, s)
		var alerting sync.WaitGroup
		alerting.Go(func() { alerts.Run(t.Context()) })
		t.Cleanup(alerting.Wait)
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			clock.Advance(time.Minute)
			heard := strings.Join(hook.Messages(), "\n")
			assert.Contains(c, heard, "broken failed")
			assert.Contains(c, heard, fmt.Sprint(runsOf(t, s, "late", jobs.Failed)[0].ID), "the notice that was in no outbox yet")
		}, patience, 50*time.Millisecond)
	})
}
