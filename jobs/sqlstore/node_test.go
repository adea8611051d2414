package sqlstore

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/logtest"
	"github.com/punctual/punctual/jobs"
)

const patience = 40 * time.Second

// A node is a running scheduler whose handler "h" notes its calls.
type node struct {
	*jobs.Scheduler
	t     *testing.T
	store *Store
	log   logtest.Buffer

	mu    sync.Mutex
	calls []jobs.Run
}

func startNode(t *testing.T, target string, opts ...jobs.Option) *node {
	n := &node{t: t, store: open(t, target)}
	n.Scheduler = jobs.NewScheduler(n.store, append(opts, jobs.WithLogger(slog.New(slog.NewTextHandler(&n.log, nil))))...)
	n.Handle("h", func(_ context.Context, run jobs.Run) error {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.calls = append(n.calls, run)
		return nil
	})
	runNode(t, n.Scheduler)
	return n
}

// runNode runs s until the test ends.
func runNode(t *testing.T, s *jobs.Scheduler) {
	running, stop := context.WithCancel(ctx)
	done := make(chan error, 1)
	go func() { done <- s.Run(running) }()
	require.NoError(t, s.WaitStarted(ctx))
	t.Cleanup(func() {
		stop()
		assert.NoError(t, <-done)
	})
}

func (n *node) lastCall() jobs.Run {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.calls[len(n.calls)-1]
}

func (n *node) awaitLog(pattern string) {
	n.t.Helper()
	require.EventuallyWithT(n.t, func(c *assert.CollectT) { assert.Regexp(c, pattern, n.log.String()) }, patience, 20*time.Millisecond)
}

func (n *node) awaitSuccess(runID int64) (run jobs.Run) {
	n.t.Helper()
	require.EventuallyWithT(n.t, func(c *assert.CollectT) {
		run, _ = n.GetRun(ctx, runID)
		assert.Equal(c, jobs.Succeeded, run.State)
	}, patience, 10*time.Millisecond)
	return run
}

// complete puts a job with the handler "h", and runs it to its end.
func (n *node) complete(name, params string) jobs.Run {
	n.t.Helper()
	require.NoError(n.t, n.Put(ctx, jobs.Job{Name: name, Handler: "h", Params: params}))
	run, err := n.RunNow(ctx, name)
	require.NoError(n.t, err)
	return n.awaitSuccess(run.ID)
}
