package metrics_test

import (
	"context"
	"log/slog"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/alert"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/sqlstore"
	"github.com/punctual/punctual/metrics"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

type fixedStats executor.Stats

func (f fixedStats) Stats() executor.Stats { return executor.Stats(f) }

func TestWatchShowsStuckTasksAndStalledPools(t *testing.T) {
	c := metrics.NewCollector()
	c.WatchStats(fixedStats{Stuck: 2, Stalled: true})
	c.WatchStats(fixedStats{Stuck: 1})
	assert.Subset(t, scrape(t, c), map[string]float64{"stuck_tasks": 3, "stalled_pools": 1})
}

func TestWatchTakesOnlyWhatHasGauges(t *testing.T) {
	type wrapper struct{ *facade.Schedule }
	for _, right := range []any{&facade.Schedule{}, &executor.ScheduledExecutor{}, &jobs.Scheduler{}, &center.Center{}, &alert.Alerts{}, wrapper{}} {
		assert.Implements(t, (*metrics.Watchable)(nil), right)
	}
	for _, wrong := range []any{"scheduler", &sqlstore.Store{}, &facade.Handle{}} {
		assert.NotImplements(t, (*metrics.Watchable)(nil), wrong)
	}
}

// lineWriter passes on each line of a log.
type lineWriter chan string

func (w lineWriter) Write(line []byte) (int, error) {
	w <- string(line)
	return len(line), nil
}

func TestWatchShowsWhatStopsDurableWork(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	store, err := sqlstore.Open(ctx, filepath.Join(t.TempDir(), "jobs.db"))
	require.NoError(t, err)
	clock, log := fakeclock.New(time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)), make(lineWriter, 1000)
	s := jobs.NewScheduler(store, jobs.WithClock(clock), jobs.WithWorkers(1), jobs.WithLogger(slog.New(slog.NewTextHandler(log, nil))))
	s.Handle("deaf", func(context.Context, jobs.Run) error {
		clock.Sleep(time.Hour)
		return nil
	})
	s.Handle("mail", func(context.Context, jobs.Run) error { return nil })
	remote, err := center.New(ctx, s)
	require.NoError(t, err)
	require.NoError(t, remote.Alerts().PutChannel(ctx, alert.Channel{Name: "ops", Kind: alert.Slack, URL: "https://chat.invalid/hook"}))
	require.NoError(t, s.Put(ctx,
		jobs.Job{Name: "deaf", Handler: "deaf", Timeout: jobs.Duration(time.Second), Triggers: []jobs.Trigger{jobs.At(clock.Now())}},
		jobs.Job{Name: "mail", Handler: "mail"},
		jobs.Job{Name: "remote", Handler: "h", App: "billing"},
	))
	c := metrics.NewCollector()
	c.Watch(s)
	c.Watch(remote)
	c.Watch(remote.Alerts())
	stopped := make(chan error)
	go func() { stopped <- s.Run(ctx) }()
	require.NoError(t, s.WaitStarted(ctx))
	clock.Advance(0)

	require.NoError(t, s.Enqueue(ctx, jobs.Request{Job: "mail"}, jobs.Request{Job: "mail"}, jobs.Request{Job: "mail", At: clock.Now().AddDate(0, 0, 1)}))
	clock.Advance(30 * time.Second)
	assert.Subset(t, scrape(t, c), map[string]float64{
		"queue_depth  mail": 2, "oldest_due_age_seconds  mail": 30, "waiting_requests": 3, "queue_depth billing ": 0,
		"stuck_runs  deaf": 1, "node_runs": 1, "node_run_limit": 1, "store_writable": 1, "store_blocked": 0,
		"app_workers billing alive": 0, "worker_calls_refused_total": 0, "alerts_waiting ops": 0,
	})
	require.Eventually(t, func() bool {
		clock.Advance(30 * time.Second)
		for len(log) > 0 {
			if strings.Contains(<-log, "holds as many runs as it may") {
				return true
			}
		}
		return false
	}, 20*time.Second, 200*time.Millisecond)

	clock.Advance(time.Hour)
	assert.Subset(t, scrape(t, c), map[string]float64{"queue_depth  mail": 0, "oldest_due_age_seconds  mail": 0, "stuck_runs  deaf": 0})

	cancel()
	require.NoError(t, <-stopped)
	require.NoError(t, store.Close())
	assert.Subset(t, scrape(t, c), map[string]float64{"store_writable": 0})
}

func TestAProgramWithNoJobsDoesNotPayForThem(t *testing.T) {
	imports, err := exec.Command("go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	assert.Contains(t, string(imports), "punctual/facade")
	assert.NotRegexp(t, "punctual/jobs|database/sql\n", string(imports))
}
