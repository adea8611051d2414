package center_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/internal/wire"
	"github.com/punctual/punctual/jobs/internal/xxltest"
	"github.com/punctual/punctual/jobs/sqlstore"
	"github.com/punctual/punctual/jobs/xxl"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var quiet = slog.New(slog.DiscardHandler)

const app, token = xxltest.App, xxltest.Token

// rig is a center on a SQLite file, with a network in memory.
type rig struct {
	*testing.T
	*node
	ctx             context.Context
	network         *xxltest.Network
	db              string
	workerTransport *http.Transport // for Go workers, if not the network's
	nodeName        string          // for the next center, if not the default
	room            int             // of the schedulers that start from now on
	// One store serves all centers. With two, SQLite would sleep on its lock
	// while the bubble's clock stands still.
	store *sqlstore.Store
}

type node struct {
	scheduler *jobs.Scheduler
	center    *center.Center
	mux       *http.ServeMux
	stop      func()
}

// withRig runs test in a synctest bubble, where sleeping takes no time.
func withRig(t *testing.T, test func(r *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(newRig(t)) })
}

func newRig(t *testing.T, opts ...center.Option) *rig {
	r := &rig{T: t, ctx: t.Context(), network: xxltest.NewNetwork(t), db: filepath.Join(t.TempDir(), "jobs.db")}
	r.openStore()
	r.node = r.startCenter("center:1", opts...)
	return r
}

func (r *rig) openStore() {
	store, err := sqlstore.Open(r.ctx, r.db)
	require.NoError(r, err)
	r.Cleanup(func() { _ = store.Close() })
	r.store = store
}

func (r *rig) startCenter(address string, opts ...center.Option) *node {
	var err error
	n := &node{scheduler: jobs.NewScheduler(r.store, jobs.WithLogger(quiet), jobs.WithNodeName(r.nodeName), jobs.WithWorkers(cmp.Or(r.room, 50_000))), mux: http.NewServeMux()}
	defaults := []center.Option{center.WithWorkerToken(token), center.WithTransport(r.network.Transport), center.WithLogger(quiet)}
	n.center, err = center.New(r.ctx, n.scheduler, append(defaults, opts...)...)
	require.NoError(r, err)
	n.center.Mount(n.mux)
	kill := r.network.Serve(address, n.mux)
	halt := r.background(n.center.Run)
	require.NoError(r, n.scheduler.WaitStarted(r.ctx))
	n.stop = func() { halt(); kill() }
	r.Cleanup(n.stop)
	return n
}

func (r *rig) background(run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() { defer close(done); _ = run(ctx) }()
	return func() { cancel(); <-done }
}

// startGoWorker starts a real worker, whose handler is named "work".
func (r *rig) startGoWorker(address string, work xxl.Handler) (stop func()) {
	return r.serveGoWorker(address, r.newGoWorker(address, work))
}

func (r *rig) newGoWorker(address string, work xxl.Handler) *xxl.Worker {
	worker, err := xxl.NewWorker(xxl.Config{
		App: app, Token: token, Centers: []string{"center:1", "center:2"}, Address: address,
		Dir: r.TempDir(), Transport: cmp.Or(r.workerTransport, r.network.Transport), Logger: quiet, DrainTimeout: time.Second,
	})
	require.NoError(r, err)
	worker.Handle("work", work)
	return worker
}

func (r *rig) serveGoWorker(address string, worker *xxl.Worker) (stop func()) {
	listener := r.network.Listen(address)
	stop = r.background(func(ctx context.Context) error { return worker.Serve(ctx, listener) })
	r.Cleanup(stop)
	r.pass(0)
	return stop
}

// pass lets time go by and everything that is due finish.
func (r *rig) pass(d time.Duration) {
	time.Sleep(d + 10*time.Millisecond)
	synctest.Wait()
}

// put stores a job, by default "job" of the usual app, with the handler "work".
func (r *rig) put(job jobs.Job) {
	r.Helper()
	job.Name, job.App, job.Handler = cmp.Or(job.Name, "job"), cmp.Or(job.App, app), cmp.Or(job.Handler, "work")
	require.NoError(r, r.scheduler.Put(r.ctx, job))
}

func (r *rig) fire(name string) int64 {
	r.Helper()
	run, err := r.scheduler.RunNow(r.ctx, name)
	require.NoError(r, err)
	r.pass(0)
	return run.ID
}

func (r *rig) run(id int64) jobs.Run {
	r.Helper()
	run, err := r.scheduler.GetRun(r.ctx, id)
	require.NoError(r, err)
	return run
}

func (r *rig) requireRun(id int64, state jobs.State, message string) jobs.Run {
	r.Helper()
	run := r.run(id)
	require.Equal(r, state, run.State, run.Message)
	require.Contains(r, run.Message, message)
	return run
}

func (r *rig) post(path, token, body string) xxltest.Reply {
	r.Helper()
	return xxltest.Post(r.T, r.mux, path, token, body)
}

func registration(app, address string) string {
	return fmt.Sprintf(`{"registryGroup":"EXECUTOR","registryKey":%q,"registryValue":%q}`, app, address)
}

func (r *rig) register(app, address string) {
	r.Helper()
	reply := r.post("/api/registry", token, registration(app, address))
	require.Equal(r, 200, reply.Code, reply.Msg)
}

func (r *rig) report(token string, id int64, code int, message string) xxltest.Reply {
	r.Helper()
	return r.post("/api/callback", token, fmt.Sprintf(`[{"logId":%d,"handleCode":%d,"handleMsg":%q}]`, id, code, message))
}

// javaWorker answers as the test tells it to, and leaves results to the test. For
// an executor that runs by itself, see startExecutor.
type javaWorker struct {
	kill func()

	mu        sync.Mutex
	runs      []wire.RunRequest
	kills     int
	tokens    map[string]bool
	busy      map[int32]bool
	overrides map[string]http.HandlerFunc
}

func (r *rig) startJava(address string) *javaWorker {
	w := r.startUnregistered(address)
	r.register(app, address)
	return w
}

func (r *rig) startUnregistered(address string) *javaWorker {
	w := &javaWorker{tokens: map[string]bool{}, busy: map[int32]bool{}, overrides: map[string]http.HandlerFunc{}}
	w.kill = r.network.Serve(address, w)
	return w
}

func (w *javaWorker) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	call := path.Base(r.URL.Path)
	request, _ := wire.Read[wire.RunRequest](rw, r, 1<<20)
	w.mu.Lock()
	w.tokens[r.Header.Get(wire.TokenHeader)] = true
	override := w.overrides[call]
	var err error
	switch call {
	case "beat":
	case "run":
		w.runs, w.busy[request.JobID] = append(w.runs, request), true
	case "kill":
		w.kills++
	case "idleBeat":
		if w.busy[request.JobID] {
			err = errors.New("job thread is running or has trigger queue")
		}
	default:
		err = fmt.Errorf("invalid request, uri-mapping(/%s) not found", call)
	}
	w.mu.Unlock()
	if override != nil {
		override(rw, r)
	} else {
		wire.Reply(rw, err)
	}
}

func (w *javaWorker) with(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

// on replaces the reply to a call. The call is still noted.
func (w *javaWorker) on(call string, reply http.HandlerFunc) {
	w.with(func() { w.overrides[call] = reply })
}

func (w *javaWorker) offered() (runs []wire.RunRequest) {
	w.with(func() { runs = slices.Clone(w.runs) })
	return runs
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func refuse(message string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { wire.Reply(w, errors.New(message)) }
}

// workFor is a handler that logs a line and then takes d.
func workFor(d time.Duration) xxl.Handler {
	return func(ctx context.Context, run xxl.Run) error {
		run.Log.Info("begun <br>")
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(d):
			run.Log.Info("finished")
		}
		return nil
	}
}
