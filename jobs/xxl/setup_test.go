package xxl_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/punctual/punctual/jobs/internal/wire"
	"github.com/punctual/punctual/jobs/internal/xxltest"
	"github.com/punctual/punctual/jobs/xxl"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// stubCenter notes what workers tell it.
type stubCenter struct {
	down atomic.Bool

	mu      sync.Mutex
	calls   []string
	results []wire.Result
}

func (c *stubCenter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var err error
	switch {
	case c.down.Load() || r.Header.Get(wire.TokenHeader) != xxltest.Token:
		err = errors.New("not now")
	case r.URL.Path == "/api/callback":
		err = wire.ReadResults(r.Body, func(result wire.Result) error {
			c.results = append(c.results, result)
			return nil
		})
	default:
		var m wire.Registration
		m, err = wire.Read[wire.Registration](w, r, 1<<10)
		c.calls = append(c.calls, fmt.Sprint(r.URL.Path, " ", m))
	}
	wire.Reply(w, err)
}

// outcomes returns "id code message" for each result so far, in order.
func (c *stubCenter) outcomes() []string {
	var lines []string
	for _, r := range c.received() {
		lines = append(lines, fmt.Sprint(r.AttemptID, r.Code, " "+r.Message))
	}
	return lines
}

func (c *stubCenter) received() []wire.Result {
	synctest.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.results)
}

func (c *stubCenter) registrations() []string {
	synctest.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.calls)
}

// rig is a worker and a stub center in a synctest bubble.
type rig struct {
	*testing.T
	network *xxltest.Network
	center  *stubCenter
	config  xxl.Config
	client  wire.Client
	worker  *xxl.Worker
	stop    func() error
	echoes  atomic.Int32
}

func withRig(t *testing.T, test func(r *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, network: xxltest.NewNetwork(t), center: &stubCenter{}}
		r.network.Serve("center:1", r.center)
		r.config = xxl.Config{
			App: xxltest.App, Token: xxltest.Token, Centers: []string{"absent:1", "center:1"},
			Dir: t.TempDir(), Transport: r.network.Transport, Logger: slog.New(slog.DiscardHandler),
		}
		r.client = wire.Client{Transport: r.network.Transport, Address: "http://worker:1/", App: xxltest.App, Token: xxltest.Token}
		r.start()
		test(r)
	})
}

// start runs a new worker with the handlers that the recordings use.
func (r *rig) start() {
	worker, err := xxl.NewWorker(r.config)
	require.NoError(r, err)
	worker.Handle("quiet", func(context.Context, xxl.Run) error { return nil })
	worker.Handle("fail", func(context.Context, xxl.Run) error { return errors.New("refused by handler") })
	worker.Handle("boom", func(context.Context, xxl.Run) error { panic("boom") })
	worker.Handle("exit", func(context.Context, xxl.Run) error { runtime.Goexit(); return nil })
	worker.Handle("echo", func(_ context.Context, run xxl.Run) error {
		r.echoes.Add(1)
		for i := range 5 {
			run.Log.Info("line 你好", "number", i+1)
		}
		run.SetMessage(fmt.Sprintf("param=%s shard=%d/%d", run.Params, run.Shard, run.Shards))
		return nil
	})
	worker.Handle("sleep", func(ctx context.Context, run xxl.Run) error {
		millis, err := strconv.Atoi(run.Params)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Duration(millis) * time.Millisecond):
			run.SetMessage("slept")
		}
		return err
	})
	ctx, cancel := context.WithCancel(context.Background())
	listener, done := r.network.Listen("worker:1"), make(chan struct{})
	go func() { defer close(done); err = worker.Serve(ctx, listener) }()
	stop := func() error { cancel(); <-done; return err }
	r.Cleanup(func() { _ = stop() })
	r.worker, r.stop = worker, stop
	synctest.Wait()
}

func request(id int64, handler, params string) wire.RunRequest {
	return wire.RunRequest{JobID: 1, AttemptID: id, Handler: handler, Params: params, GlueType: wire.GlueBean}
}

func (r *rig) send(run wire.RunRequest) error {
	defer synctest.Wait()
	return r.client.Run(r.Context(), wire.PathRun, run)
}

func (r *rig) run(id int64, handler, params string) {
	r.Helper()
	require.NoError(r, r.send(request(id, handler, params)))
}
