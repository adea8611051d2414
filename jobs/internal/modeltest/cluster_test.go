package modeltest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/sqlstore"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

const nodeCount = 2

// A cluster is some nodes on one database and one fake clock. Their handlers return only
// when they are told to.
type cluster struct {
	t       *journal
	store   *sqlstore.Store
	app     *sql.DB // the application's own connections
	clock   *fakeclock.Clock
	nodes   [nodeCount]*node
	workers int     // of each node
	started []*node // the dead ones too

	isHeld  bool            // see whileHeld
	closing context.Context // its end makes all handlers return

	mu    sync.Mutex
	calls []*call // that takeCalls has not returned yet
}

type node struct {
	*jobs.Scheduler
	name    string
	stop    context.CancelFunc
	stopped func() error // waits for Run
}

// A call is a handler that is under way.
type call struct {
	run    jobs.Run
	at     time.Time
	node   *node
	ctx    context.Context
	wake   context.CancelFunc
	awake  chan struct{}
	result chan error
}

func newCluster(t *journal, target string, now time.Time, workers int) *cluster {
	store, err := sqlstore.Open(ctx, target)
	require.NoError(t, err)
	closing, closeHandlers := context.WithCancel(ctx)
	c := &cluster{t: t, store: store, app: store.OpenDB(), clock: fakeclock.New(now), workers: workers, closing: closing}
	t.Cleanup(func() {
		for _, n := range c.started {
			n.stop()
		}
		closeHandlers()
		c.clock.Advance(0)
		var errs []error
		for _, n := range c.started {
			errs = append(errs, n.stopped())
		}
		require.NoError(t, errors.Join(append(errs, c.app.Close(), store.Close())...))
	})
	for i := range c.nodes {
		c.nodes[i] = c.startNode()
	}
	return c
}

// startNode gives the node so long a lease that only [cluster.kill] ends it.
func (c *cluster) startNode() *node {
	n := &node{name: fmt.Sprint("node", len(c.started))}
	n.Scheduler = jobs.NewScheduler(c.store,
		jobs.WithClock(c.clock), jobs.WithNodeName(n.name), jobs.WithWorkers(c.workers),
		jobs.WithLease(time.Hour), jobs.WithLogger(slog.New(slog.DiscardHandler)))
	for _, name := range jobNames {
		n.Handle(name, func(ctx context.Context, run jobs.Run) error { return c.handle(ctx, n, run) })
	}
	running, stop := context.WithCancel(ctx)
	done := make(chan error, 1)
	go func() { done <- n.Run(running) }()
	n.stop, n.stopped = stop, sync.OnceValue(func() error { return <-done })
	c.started = append(c.started, n)
	require.NoError(c.t, n.WaitStarted(ctx))
	return n
}

// handle sleeps on the fake clock until it is woken. It ignores the end of its context,
// so that a trial can go on while a canceled run still holds its slot.
func (c *cluster) handle(ctx context.Context, n *node, run jobs.Run) error {
	asleep, wake := context.WithCancel(c.closing)
	defer wake()
	call := &call{run: run, at: c.clock.Now(), node: n, ctx: ctx, wake: wake, awake: make(chan struct{}), result: make(chan error, 1)}
	c.mu.Lock()
	c.calls = append(c.calls, call)
	c.mu.Unlock()
	_ = executor.Sleep(withValuesOf{asleep, context.WithoutCancel(ctx)}, math.MaxInt64/2)
	if c.closing.Err() != nil {
		return nil
	}
	close(call.awake)
	return <-call.result
}

// withValuesOf is a context that has the values of another, and so its clock.
type withValuesOf struct {
	context.Context
	values context.Context
}

func (c withValuesOf) Value(key any) any { return c.values.Value(key) }

// takeCalls returns the calls since it was last asked, in their order.
func (c *cluster) takeCalls() []*call {
	c.mu.Lock()
	defer c.mu.Unlock()
	calls := c.calls
	c.calls = nil
	return calls
}

// tick is the time that [cluster.whileHeld] takes.
const tick = 10 * time.Nanosecond

// whileHeld does something while the nodes can start nothing. The fake clock runs one
// callback at a time, so it is enough to keep one from returning.
func (c *cluster) whileHeld(do func()) {
	held, release := make(chan struct{}), make(chan struct{})
	c.clock.AfterFunc(tick, func() { close(held); <-release })
	var advancing sync.WaitGroup
	advancing.Go(func() { c.clock.Advance(tick) })
	defer advancing.Wait()
	defer close(release)
	<-held
	c.isHeld = true
	do()
	c.isHeld = false
}

// release has a handler return result. lastly is the last thing that happens before.
func (c *cluster) release(call *call, result error, lastly func()) {
	call.wake()
	var advancing sync.WaitGroup
	advancing.Go(func() { c.clock.Advance(0) })
	defer advancing.Wait()
	defer func() { call.result <- result }()
	<-call.awake
	lastly()
}

// kill declares a node dead, as the end of its lease would, and returns when its successor
// has recovered its runs. The node itself knows nothing of it, like one that was frozen.
func (c *cluster) kill(index int) {
	_, err := c.app.ExecContext(ctx, "UPDATE punctual_nodes SET dead = 1 WHERE name = $1", c.nodes[index].name)
	require.NoError(c.t, err)
	c.nodes[index] = c.startNode()
	isRecovered := func() bool { return c.countRows("punctual_nodes WHERE dead = 1") == 0 }
	require.Eventually(c.t, isRecovered, 30*time.Second, time.Millisecond)
}

// countRows returns -1 after an error.
func (c *cluster) countRows(from string) (count int) {
	if c.app.QueryRowContext(ctx, "SELECT count(*) FROM "+from).Scan(&count) != nil {
		return -1
	}
	return count
}

// transact runs a transaction of the application's, and commits it or rolls it back.
func (c *cluster) transact(commits bool, do func(*sql.Tx) error) error {
	tx, err := c.app.BeginTx(ctx, nil)
	require.NoError(c.t, err)
	defer func() { _ = tx.Rollback() }()
	if err := do(tx); err != nil || !commits {
		return err
	}
	return tx.Commit()
}
