package alert_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/punctual/punctual/internal/logtest"
	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/alert"
	"github.com/punctual/punctual/jobs/internal/alerttest"
	"github.com/punctual/punctual/jobs/sqlstore"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

const consoleURL = "https://punctual.example"

var ctx = context.Background()

func TestMain(m *testing.M) {
	code := pgtest.Main(m)
	if err := goleak.Find(); code == 0 && err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

type advancing interface {
	clockwork.Clock
	Advance(time.Duration)
}

// A rig is a scheduler with alerts on a fake clock.
type rig struct {
	*alert.Alerts
	t         *testing.T
	store     *sqlstore.Store
	clock     advancing
	scheduler *jobs.Scheduler
	step      func(context.Context) error
	stop      func()
	log       logtest.Buffer
	live      []string
}

func sqliteFile(t *testing.T) string { return filepath.Join(t.TempDir(), "jobs.db") }

func onBoth(t *testing.T, test func(t *testing.T, target string)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { test(t, sqliteFile(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, pgtest.URL(t)) })
}

func openStore(t *testing.T, target string) *sqlstore.Store {
	store, err := sqlstore.Open(ctx, target)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return store
}

func newRig(t *testing.T, target string, opts ...jobs.Option) *rig {
	return resumeRig(t, openStore(t, target), fakeclock.New(time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)), "", opts...)
}

// resumeRig starts on a store that may have been used before.
func resumeRig(t *testing.T, store *sqlstore.Store, clock advancing, webhook string, opts ...jobs.Option) *rig {
	r := &rig{t: t, store: store, clock: clock, stop: func() {}}
	r.restart(webhook, opts...)
	return r
}

func (r *rig) restart(webhook string, opts ...jobs.Option) {
	r.stop()
	logger := slog.New(slog.NewTextHandler(&r.log, nil))
	r.scheduler = newScheduler(r.store, append(opts, jobs.WithClock(r.clock), jobs.WithLogger(logger))...)
	r.scheduler.Handle("sleep", func(_ context.Context, run jobs.Run) error {
		d, err := time.ParseDuration(run.Params)
		r.clock.Sleep(d)
		return err
	})
	var err error
	r.Alerts, err = alert.New(ctx, r.scheduler, alert.Config{
		ConsoleURL: consoleURL + "/", Webhook: webhook, Logger: logger,
		LiveApps: func(context.Context) ([]string, error) { return r.live, nil },
	})
	require.NoError(r.t, err)
	r.step, r.stop = r.Stepper(), run(r.t, r.scheduler, nil)
}

// newScheduler has the handler "echo", which fails with its parameters if there are any.
func newScheduler(store *sqlstore.Store, opts ...jobs.Option) *jobs.Scheduler {
	s := jobs.NewScheduler(store, append([]jobs.Option{jobs.WithLogger(slog.New(slog.DiscardHandler))}, opts...)...)
	s.Handle("echo", func(_ context.Context, run jobs.Run) error {
		if run.Params == "" {
			return nil
		}
		return errors.New(run.Params)
	})
	return s
}

// run runs a scheduler, and in real time its alerts, if given.
func run(t *testing.T, s *jobs.Scheduler, alerts *alert.Alerts) (stop func()) {
	running, cancel := context.WithCancel(ctx)
	var group sync.WaitGroup
	group.Go(func() { assert.NoError(t, s.Run(running)) })
	if alerts != nil {
		group.Go(func() { alerts.Run(running) })
	}
	require.NoError(t, s.WaitStarted(ctx))
	stop = sync.OnceFunc(func() {
		cancel()
		group.Wait()
	})
	t.Cleanup(stop)
	return stop
}

// pass lets time go by, in steps.
func (r *rig) pass(total, step time.Duration) {
	r.t.Helper()
	for range total / step {
		require.NoError(r.t, r.step(ctx))
		r.clock.Advance(step)
	}
}

// settle gives an alert the time to go out.
func (r *rig) settle() { r.pass(3*time.Second, time.Second) }

// chat adds a channel, of a service with no limit of rate that real time could reach.
func (r *rig) chat(channel alert.Channel) *alerttest.Chat {
	if channel.Kind == "" {
		channel.Kind = alert.WeCom
	}
	chat := alerttest.NewChat(r.t, string(channel.Kind))
	channel.URL, channel.Secret = chat.URL, chat.Key
	require.NoError(r.t, r.PutChannel(ctx, channel))
	return chat
}

func (r *rig) put(list ...jobs.Job) {
	r.t.Helper()
	require.NoError(r.t, r.scheduler.Put(ctx, list...))
}

// runNow puts a job and runs it. Unless it has a handler, it fails with its parameters.
func (r *rig) runNow(job jobs.Job) jobs.Run {
	r.t.Helper()
	if job.Handler == "" {
		job.Handler = "echo"
	}
	r.put(job)
	started, err := r.scheduler.RunNow(ctx, job.Name)
	require.NoError(r.t, err)
	r.clock.Advance(0)
	return started
}

func (r *rig) info(channel string) alert.ChannelInfo {
	r.t.Helper()
	info, err := r.Channel(ctx, channel)
	require.NoError(r.t, err)
	return info
}

func linkTo(run jobs.Run) string { return fmt.Sprint(consoleURL, "/runs/", run.ID) }
