package console_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/console"
	"github.com/punctual/punctual/jobs/sqlstore"
	"github.com/punctual/punctual/jobs/xxl"
)

func TestMain(m *testing.M) {
	status := pgtest.Main(m)
	stopChromium()
	os.Exit(status)
}

const (
	adminToken  = "the-admin-token-of-this-test"
	workerToken = "the-worker-token-of-this-test"
	password    = "a password to test with"
	prefix      = "/ops"
	patience    = 30 * time.Second

	// markup must come out as text wherever it goes in.
	markup = `<img src=x onerror=alert(1)>"'&对账`
)

var quiet = slog.New(slog.DiscardHandler)

// rig is a console under a prefix, over a real store, scheduler and center.
type rig struct {
	*jobs.Scheduler
	t       *testing.T
	db      string
	store   *sqlstore.Store
	console *console.Console
	origin  string // of the server
	url     string // of the console, with no slash at the end
	api     *client
	network network
	proceed chan struct{} // lets the handler "step" write its next line
}

// network is what lies between a browser and the console.
type network struct {
	latency     atomic.Int64                    // of each form, as a time.Duration
	down        atomic.Bool                     // no request arrives
	instead     atomic.Pointer[console.Console] // another center, which now has the address
	alsoAt      atomic.Pointer[console.Console] // another center, which gets every second form
	forms       atomic.Int64                    // how many have been sent
	losesAnswer atomic.Bool                     // a form arrives, and a proxy answers that the center is away
}

func (n *network) before(first *console.Console) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		console := cmp.Or(n.instead.Load(), first)
		isForm := r.Method == http.MethodPost
		if isForm {
			time.Sleep(time.Duration(n.latency.Load()))
			if r.Header.Get("Punctual-Script") == "action" && n.forms.Add(1)%2 == 0 {
				console = cmp.Or(n.alsoAt.Load(), console)
			}
		}
		switch {
		case n.down.Load():
			panic(http.ErrAbortHandler)
		case isForm && n.losesAnswer.Load():
			console.ServeHTTP(httptest.NewRecorder(), r)
			http.Error(w, "<h1>Bad Gateway</h1>", http.StatusBadGateway)
		default:
			console.ServeHTTP(w, r)
		}
	})
}

func newRig(t *testing.T, opts ...console.Option) *rig {
	return startRig(t, filepath.Join(t.TempDir(), "jobs.db"), true, opts...)
}

func startRig(t *testing.T, db string, withCenter bool, opts ...console.Option) *rig {
	store, err := sqlstore.Open(t.Context(), db)
	require.NoError(t, err)
	t.Cleanup(func() { _ = store.Close() })
	r := &rig{t: t, db: db, store: store, proceed: make(chan struct{}, 1)}
	r.Scheduler = jobs.NewScheduler(store, jobs.WithLogger(quiet), jobs.WithDrainTimeout(time.Second))
	r.Handle("local", func(ctx context.Context, run jobs.Run) error {
		jobs.SetMessage(ctx, "did "+run.Params)
		return nil
	})

	mux, run := http.NewServeMux(), r.Run
	defaults := []console.Option{console.WithPrefix(prefix), console.WithAdminToken(adminToken), console.WithLogger(quiet)}
	if withCenter {
		remote, err := center.New(t.Context(), r.Scheduler, center.WithWorkerToken(workerToken), center.WithLogger(quiet))
		require.NoError(t, err)
		remote.Mount(mux)
		defaults, run = append(defaults, console.WithCenter(remote)), remote.Run
	}
	r.console = console.New(r.Scheduler, append(defaults, opts...)...)
	mux.Handle(prefix+"/", r.network.before(r.console))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	r.origin, r.url = server.URL, server.URL+prefix
	r.api = r.client()
	r.api.header.Set("Authorization", "Bearer "+adminToken)

	r.background(run)
	require.NoError(t, r.WaitStarted(t.Context()))
	return r
}

// background runs until the test ends, and stops before all that was started earlier.
func (r *rig) background(run func(context.Context) error) {
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = run(ctx)
	}()
	r.t.Cleanup(func() { stop(); <-done })
}

// startWorker adds a worker to an app, and waits until the center has it.
func (r *rig) startWorker(app string) {
	worker, err := xxl.NewWorker(xxl.Config{
		App: app, Token: workerToken, Centers: []string{r.origin}, Dir: r.t.TempDir(), Logger: quiet, DrainTimeout: time.Millisecond,
	})
	require.NoError(r.t, err)
	worker.Handle("echo", func(_ context.Context, run xxl.Run) error {
		run.Log.Info("given", "params", run.Params, "shard", run.Shard)
		run.SetMessage("did " + run.Params)
		return nil
	})
	worker.Handle("fail", func(_ context.Context, run xxl.Run) error {
		run.Log.Info(markup)
		return errors.New("cannot " + run.Params)
	})
	worker.Handle("print", func(_ context.Context, run xxl.Run) error {
		run.Print(run.Params)
		return nil
	})
	worker.Handle("count", func(_ context.Context, run xxl.Run) error {
		last, err := strconv.Atoi(run.Params)
		for line := 1; line <= last; line++ {
			run.Print(strconv.Itoa(line))
		}
		return err
	})
	worker.Handle("step", func(ctx context.Context, run xxl.Run) error {
		for step := 1; ; step++ {
			run.Log.Info(fmt.Sprint("step ", step))
			select {
			case <-r.proceed:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(r.t, err)
	r.background(func(ctx context.Context) error { return worker.Serve(ctx, listener) })
	require.Eventually(r.t, func() bool {
		return strings.Contains(r.api.get("/api/v1/apps").body, listener.Addr().String())
	}, patience, 5*time.Millisecond)
}

func (r *rig) put(list ...jobs.Job) { require.NoError(r.t, r.Put(r.t.Context(), list...)) }

func (r *rig) job(name string) jobs.JobInfo {
	job, err := r.Get(r.t.Context(), name)
	require.NoError(r.t, err)
	return job
}

func (r *rig) runUntil(name string, state jobs.State) jobs.Run {
	run, err := r.RunNow(r.t.Context(), name)
	require.NoError(r.t, err)
	return r.await(run.ID, state)
}

func (r *rig) await(id int64, state jobs.State) (run jobs.Run) {
	require.EventuallyWithT(r.t, func(t *assert.CollectT) {
		run, _ = r.GetRun(r.t.Context(), id)
		assert.Equal(t, state, run.State)
	}, patience, 5*time.Millisecond)
	return run
}

// addUser creates a user who has the given apps or, with none, all.
func (r *rig) addUser(name string, role console.Role, apps ...string) {
	r.api.send(http.MethodPut, "/api/v1/users/"+name, map[string]any{
		"role": role, "apps": apps, "allApps": apps == nil, "password": password,
	}).is(http.StatusOK)
}

// signIn is addUser, and returns a client with the user's session.
func (r *rig) signIn(name string, role console.Role, apps ...string) *client {
	r.addUser(name, role, apps...)
	c := r.client()
	c.post("/login", "name", name, "password", password).is(http.StatusSeeOther)
	return c
}

// client keeps cookies, and follows no redirect.
type client struct {
	*http.Client
	t      *testing.T
	url    string
	header http.Header
}

func (r *rig) client() *client {
	jar, _ := cookiejar.New(nil)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &client{&http.Client{Jar: jar, CheckRedirect: stay}, r.t, r.url, http.Header{}}
}

type reply struct {
	t       *testing.T
	request *http.Request
	sent    string
	status  int
	header  http.Header
	body    string
}

func (c *client) do(method, path, contentType, body string) reply {
	c.t.Helper()
	request, err := http.NewRequest(method, c.url+path, strings.NewReader(body))
	require.NoError(c.t, err)
	request.Header = c.header.Clone()
	request.Header.Set("Content-Type", contentType)
	response, err := c.Do(request)
	require.NoError(c.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	return reply{c.t, request, body, response.StatusCode, response.Header, string(text)}
}

func (c *client) get(path string) reply { return c.send(http.MethodGet, path, "") }

// send sends a string as it is, and anything else as JSON.
func (c *client) send(method, path string, body any) reply {
	text, ok := body.(string)
	if !ok {
		data, err := json.Marshal(body)
		require.NoError(c.t, err)
		text = string(data)
	}
	return c.do(method, path, "application/json", text)
}

// post sends a form of names and values.
func (c *client) post(path string, pairs ...string) reply {
	form := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		form.Add(pairs[i], pairs[i+1])
	}
	return c.do(http.MethodPost, path, "application/x-www-form-urlencoded", form.Encode())
}

func (r reply) is(status int) reply {
	r.t.Helper()
	require.Equal(r.t, status, r.status, "%s %s: %.2000s", r.request.Method, r.request.URL, r.body)
	return r
}

func (r reply) has(texts ...string) reply {
	r.t.Helper()
	for _, text := range texts {
		assert.Contains(r.t, r.body, text, r.request.URL)
	}
	return r
}

func decoded[T any](r reply) (value T) {
	r.t.Helper()
	require.NoError(r.t, json.Unmarshal([]byte(r.is(http.StatusOK).body), &value))
	return value
}
