//go:build unix

package clustertest

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/sqlstore"
)

// With -node, the test binary is a node.
var (
	nodeName = flag.String("node", "", "")
	database = flag.String("db", "", "")
	skew     = flag.Duration("skew", 0, "")
	lease    = flag.Duration("lease", 0, "")
	withPgx  = flag.Bool("pgx", false, "")
)

var ctx = context.Background()

func TestMain(m *testing.M) {
	if flag.Parse(); *nodeName == "" {
		// The tests mostly wait, so more of them can run at once than there are cores.
		_ = flag.Set("test.parallel", "4")
		os.Exit(pgtest.Main(m))
	}
	if err := beNode(); err != nil {
		log.Fatal(err)
	}
}

type skewedClock struct{ clockwork.Clock }

func (c skewedClock) Now() time.Time                  { return c.Clock.Now().Add(*skew) }
func (c skewedClock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }

// beNode prints "start JOB PLANNED ATTEMPT" for each call of a handler.
func beNode() error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM)
	defer stop()
	go func() { _, _ = io.Copy(io.Discard, os.Stdin); os.Exit(1) }() // the test has gone
	store, err := sqlstore.Open(ctx, *database)
	if err != nil {
		return err
	}
	options := []jobs.Option{jobs.WithNodeName(*nodeName), jobs.WithLease(*lease)}
	if *skew != 0 {
		options = append(options, jobs.WithClock(skewedClock{clockwork.NewRealClock()}))
	}
	s := jobs.NewScheduler(store, options...)
	handle := func(name string, handler jobs.Handler) {
		s.Handle(name, func(ctx context.Context, run jobs.Run) error {
			if time.Now().Before(run.Planned) {
				fmt.Println("early", run.Job)
			}
			fmt.Println("start", run.Job, run.Planned.UnixNano(), run.Attempt)
			jobs.SetMessage(ctx, "by "+*nodeName)
			return handler(ctx, run)
		})
	}
	handle("sleep", func(ctx context.Context, run jobs.Run) error {
		d, _ := time.ParseDuration(run.Params)
		return executor.Sleep(ctx, d)
	})
	// The first attempt, or each, lasts until it is canceled, and then claims success.
	handle("hang", func(ctx context.Context, run jobs.Run) error {
		if run.Attempt == 1 || run.Params == "always" {
			<-ctx.Done()
			fmt.Println("canceled", run.Job, context.Cause(ctx))
		}
		return nil
	})
	db := store.OpenDB()
	defer db.Close()
	handle("pay", func(ctx context.Context, run jobs.Run) error { return pay(ctx, s, db, run) })
	go func() { fmt.Println("ready", s.WaitStarted(ctx)) }()
	return errors.Join(s.Run(ctx), store.Close())
}

// A cluster is a database, a scheduler that only manages it, and node processes.
type cluster struct {
	*jobs.Scheduler
	t      *testing.T
	target string
	nodes  map[string]*process

	mu    sync.Mutex
	lines []string // all that the nodes have printed or logged
}

type process struct {
	*exec.Cmd
	wait func() error
}

func newCluster(t *testing.T, target string) *cluster {
	store, err := sqlstore.Open(ctx, target)
	require.NoError(t, err)
	c := &cluster{Scheduler: jobs.NewScheduler(store), t: t, target: target, nodes: map[string]*process{}}
	t.Cleanup(func() {
		assert.NoError(t, store.Close())
		assert.Empty(t, c.said("early"))
		assert.Empty(t, c.said("DATA RACE"))
		if t.Failed() {
			t.Log(strings.Join(c.said("jobs:"), "\n"))
		}
	})
	return c
}

func (c *cluster) start(name string, args ...string) {
	cmd := exec.Command(os.Args[0], append(args, "-node", name, "-db", c.target)...)
	_, err := cmd.StdinPipe()
	require.NoError(c.t, err)
	output, err := cmd.StdoutPipe()
	require.NoError(c.t, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(c.t, cmd.Start())
	p := &process{cmd, sync.OnceValue(func() error {
		for lines := bufio.NewScanner(output); lines.Scan(); {
			c.mu.Lock()
			c.lines = append(c.lines, name+": "+lines.Text())
			c.mu.Unlock()
		}
		return cmd.Wait()
	})}
	go func() { _ = p.wait() }()
	c.nodes[name] = p
	c.t.Cleanup(func() { _ = cmd.Process.Kill(); _ = p.wait() })
	c.awaitLine(name + ": ready <nil>")
}

func (c *cluster) signal(name string, sig syscall.Signal) {
	require.NoError(c.t, c.nodes[name].Process.Signal(sig))
}

func (c *cluster) said(text string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.lines), func(line string) bool { return !strings.Contains(line, text) })
}

func (c *cluster) await(what string, done func() bool) {
	c.t.Helper()
	require.Eventually(c.t, done, 40*time.Second, 50*time.Millisecond, what)
}

// awaitLine returns the node that said it first.
func (c *cluster) awaitLine(text string) string {
	c.t.Helper()
	c.await(text, func() bool { return len(c.said(text)) > 0 })
	name, _, _ := strings.Cut(c.said(text)[0], ":")
	return name
}

// begin runs a new job once, and returns when a node has called its handler.
func (c *cluster) begin(job jobs.Job) (runID int64, node string) {
	require.NoError(c.t, c.Put(ctx, job))
	run, err := c.RunNow(ctx, job.Name)
	require.NoError(c.t, err)
	return run.ID, c.awaitLine("start " + job.Name + " ")
}

func (c *cluster) awaitEnd(runID int64) (run jobs.Run) {
	c.t.Helper()
	c.await("the end of the run", func() bool { run, _ = c.GetRun(ctx, runID); return !run.Ended.IsZero() })
	return run
}

// tickers are jobs that owe a run for every one of their times.
type tickers struct {
	*cluster
	first time.Time
	names []string
}

const tick = 200 * time.Millisecond

func (c *cluster) startTickers(n int) tickers {
	ts := tickers{cluster: c, first: time.Now().Add(tick).UTC()}
	var list []jobs.Job
	for i := range n {
		ts.names = append(ts.names, fmt.Sprint("tick", i))
		list = append(list, jobs.Job{
			Name: ts.names[i], Handler: "sleep", Params: "100ms", Missed: jobs.RunAllMissed, Overlap: jobs.AllowOverlap,
			Triggers: []jobs.Trigger{{Every: jobs.Duration(tick), StartAt: ts.first}},
		})
	}
	require.NoError(c.t, c.Put(ctx, list...))
	return ts
}

// check expects exactly one record, a success, for each time until now, and that
// no attempt was started twice. It returns the records.
func (ts tickers) check() (all []jobs.Run) {
	until := time.Now()
	ts.await("all times until now to have run", func() bool {
		next, err := ts.Upcoming(ctx, nil, 1)
		open, openErr := ts.Runs(ctx, jobs.RunQuery{To: until, States: []jobs.State{jobs.Running, jobs.Retrying}})
		return err == nil && openErr == nil && next[0].Next.After(until) && len(open.Runs) == 0
	})
	calls := map[string]int{}
	for _, line := range ts.said(": start tick") {
		_, call, _ := strings.Cut(line, ": start ")
		calls[call]++
		require.Equal(ts.t, 1, calls[call], line)
	}
	for _, name := range ts.names {
		page, err := ts.Runs(ctx, jobs.RunQuery{Job: name, To: until, Limit: jobs.MaxPage})
		require.NoError(ts.t, err)
		slices.Reverse(page.Runs)
		require.Len(ts.t, page.Runs, int(until.Sub(ts.first)/tick)+1, name)
		for i, run := range page.Runs {
			require.Equal(ts.t, ts.first.Add(time.Duration(i)*tick), run.Planned, name)
			require.Equal(ts.t, jobs.Succeeded, run.State, "%+v", run)
			ts.awaitCall(calls, run)
		}
		all = append(all, page.Runs...)
	}
	return all
}

// awaitCall allows for a line that is still in the pipe.
func (ts tickers) awaitCall(calls map[string]int, run jobs.Run) {
	if call := fmt.Sprint(run.Job, " ", run.Planned.UnixNano(), " ", run.Attempt); calls[call] == 0 {
		ts.awaitLine(call)
	}
}
