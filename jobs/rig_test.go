package jobs_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/sqlstore"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

func TestMain(m *testing.M) {
	code := pgtest.Main(m)
	if err := goleak.Find(); code == 0 && err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

var (
	start   = time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC) // a Monday
	ctx     = context.Background()
	errBoom = errors.New("boom")
	quiet   = jobs.WithLogger(slog.New(slog.DiscardHandler))
)

const day = 24 * time.Hour

// A rig is a database with a fake clock and, at most times, a running scheduler.
type rig struct {
	*jobs.Scheduler
	t      *testing.T
	target string
	store  jobs.Store
	app    *sql.DB // the application's own connections
	clock  *fakeclock.Clock
	stop   func()

	mu    sync.Mutex
	calls []jobs.Run
}

// onBoth is the conformance suite: every test that uses it runs on both databases.
func onBoth(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { test(t, newRig(t, filepath.Join(t.TempDir(), "jobs.db"))) })
	t.Run("postgres", func(t *testing.T) { test(t, newRig(t, pgtest.URL(t))) })
}

func newRig(t *testing.T, target string) *rig {
	store := openStore(t, target)
	r := &rig{t: t, target: target, store: store, app: store.OpenDB(), clock: fakeclock.New(start), stop: func() {}}
	t.Cleanup(func() { assert.NoError(t, r.app.Close()) })
	r.restart()
	return r
}

func openStore(t *testing.T, target string) *sqlstore.Store {
	store, err := sqlstore.Open(ctx, target)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return store
}

// run starts s, and returns what stops it and expects a clean stop.
func run(t *testing.T, s *jobs.Scheduler) (stop func()) {
	running, cancel := context.WithCancel(ctx)
	done := make(chan error)
	go func() { done <- s.Run(running) }()
	require.NoError(t, s.WaitStarted(ctx))
	stop = sync.OnceFunc(func() { cancel(); assert.NoError(t, <-done) })
	t.Cleanup(stop)
	return stop
}

// restart replaces the scheduler. Its handler "ok" succeeds, "fail" fails, and
// "sleep" takes as long as its parameters say.
func (r *rig) restart(opts ...jobs.Option) {
	r.stop()
	r.Scheduler = jobs.NewScheduler(r.store, append([]jobs.Option{jobs.WithClock(r.clock), jobs.WithNodeName("one"), quiet}, opts...)...)
	r.handle("ok", succeed)
	r.handle("fail", func(context.Context, jobs.Run) error { return errBoom })
	r.handle("sleep", func(ctx context.Context, run jobs.Run) error {
		d, err := time.ParseDuration(run.Params)
		return errors.Join(err, executor.Sleep(ctx, d))
	})
	stop := run(r.t, r.Scheduler)
	r.stop = stop
	s := r.Scheduler
	r.t.Cleanup(func() { // a handler that sleeps on the fake clock would hold up the drain
		for page, _ := s.List(ctx, jobs.JobQuery{Limit: jobs.MaxPage}); len(page.Jobs) > 0 && s == r.Scheduler; page.Jobs = page.Jobs[1:] {
			if job := page.Jobs[0]; job.Handler == "sleep" {
				_ = s.Pause(ctx, job.Name)
				for _, state := range []jobs.State{jobs.Queued, jobs.Running} {
					open, _ := s.Runs(ctx, jobs.RunQuery{Job: job.Name, States: []jobs.State{state}, Limit: jobs.MaxPage})
					for _, run := range open.Runs {
						_ = s.Cancel(ctx, run.ID)
					}
				}
			}
		}
	})
}

// down lets d pass with no scheduler running.
func (r *rig) down(d time.Duration) {
	r.stop()
	r.clock.Advance(d)
	r.restart()
	r.clock.Advance(0)
}

func (r *rig) handle(name string, handler jobs.Handler) {
	r.Handle(name, func(ctx context.Context, run jobs.Run) error {
		assert.False(r.t, r.clock.Now().Before(run.Planned), "early")
		r.mu.Lock()
		r.calls = append(r.calls, run)
		r.mu.Unlock()
		return handler(ctx, run)
	})
}

func (r *rig) called() []jobs.Run {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.calls)
}

func job(name, handler string, triggers ...jobs.Trigger) jobs.Job {
	return jobs.Job{Name: name, Handler: handler, Triggers: triggers}
}

func (r *rig) put(list ...jobs.Job) {
	r.t.Helper()
	require.NoError(r.t, r.Put(ctx, list...))
}

func (r *rig) get(name string) jobs.JobInfo {
	r.t.Helper()
	info, err := r.Get(ctx, name)
	require.NoError(r.t, err)
	return info
}

func (r *rig) runNow(name string) jobs.Run {
	r.t.Helper()
	run, err := r.RunNow(ctx, name)
	require.NoError(r.t, err)
	r.clock.Advance(0)
	return run
}

func (r *rig) getRun(id int64) jobs.Run {
	r.t.Helper()
	run, err := r.GetRun(ctx, id)
	require.NoError(r.t, err)
	return run
}

func (r *rig) attempts(runID int64) []jobs.Attempt {
	r.t.Helper()
	attempts, err := r.Attempts(ctx, runID)
	require.NoError(r.t, err)
	return attempts
}

// allRuns reads every page, and puts the oldest first.
func allRuns(t require.TestingT, s *jobs.Scheduler, query jobs.RunQuery) (runs []jobs.Run) {
	if query.Limit == 0 {
		query.Limit = jobs.MaxPage
	}
	for {
		page, err := s.Runs(ctx, query)
		require.NoError(t, err)
		if runs, query.After = append(runs, page.Runs...), page.Next; page.Next == "" {
			slices.Reverse(runs)
			return runs
		}
	}
}

func (r *rig) runs(name string) []jobs.Run {
	return allRuns(r.t, r.Scheduler, jobs.RunQuery{Job: name})
}

// story tells a job's history as "planned state", with the time since the start.
func (r *rig) story(name string) []string {
	return each(r.runs(name), func(run jobs.Run) string {
		line := fmt.Sprintf("%v %s", since(run.Planned), run.State)
		if run.Count > 1 {
			line += fmt.Sprintf(" x%d", run.Count)
		}
		if run.Started.After(run.Planned) {
			line += fmt.Sprintf(" from %v", since(run.Started))
		}
		return line
	})
}

func (r *rig) expect(name string, story ...string) {
	r.t.Helper()
	assert.Equal(r.t, story, r.story(name), name)
}

func since(t time.Time) jobs.Duration { return jobs.Duration(t.Sub(start)) }

func each[From, To any](values []From, convert func(From) To) (converted []To) {
	for _, value := range values {
		converted = append(converted, convert(value))
	}
	return converted
}

func fieldOf(t *testing.T, err error) string {
	t.Helper()
	require.ErrorIs(t, err, jobs.ErrInvalid)
	fault, ok := errors.AsType[*jobs.FieldError](err)
	require.True(t, ok)
	return fault.Field
}

func succeed(context.Context, jobs.Run) error { return nil }
