package metrics_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/sqlstore"
	"github.com/punctual/punctual/jobs/xxl"
	"github.com/punctual/punctual/metrics"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

var quiet = slog.New(slog.DiscardHandler)

func openStore(t *testing.T) *sqlstore.Store {
	store, err := sqlstore.Open(t.Context(), filepath.Join(t.TempDir(), "jobs.db"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return store
}

// inBackground calls run with a context that ends with the test, and waits for it then.
func inBackground(t *testing.T, run func(context.Context) error) {
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(t, run(t.Context())) })
	t.Cleanup(running.Wait)
}

// startOnFakeClock runs a scheduler whose job "hook" has the given rate and handler.
func startOnFakeClock(t *testing.T, c *metrics.Collector, rate jobs.Rate, handler jobs.Handler) (*jobs.Scheduler, *fakeclock.Clock) {
	clock := fakeclock.New(time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC))
	s := jobs.NewScheduler(openStore(t), jobs.WithClock(clock), jobs.WithListener(c.Listen))
	c.Watch(s)
	s.Handle("hook", handler)
	require.NoError(t, s.Put(t.Context(), jobs.Job{Name: "hook", Handler: "hook", Rate: rate}))
	inBackground(t, s.Run)
	require.NoError(t, s.WaitStarted(t.Context()))
	return s, clock
}

func TestAPostponedAttemptIsNoSuccess(t *testing.T) {
	c := metrics.NewCollector()
	s, clock := startOnFakeClock(t, c, jobs.Rate{}, func(context.Context, jobs.Run) error { return jobs.Postpone(time.Minute) })
	require.NoError(t, s.Enqueue(t.Context(), jobs.Request{Job: "hook"}))
	clock.Advance(90 * time.Second)
	assert.Subset(t, scrape(t, c), map[string]float64{
		"runs_total postponed hook": 2, "runs_total succeeded hook": 0, "runs_total failed hook": 0, "last_success_timestamp_seconds hook": 0,
	})
}

func TestTimeSpentWaitingForARateIsCountedWithoutTenants(t *testing.T) {
	c := metrics.NewCollector()
	s, clock := startOnFakeClock(t, c, jobs.Rate{Starts: 1, Per: time.Minute}, func(context.Context, jobs.Run) error { return nil })
	for i := range 3 {
		require.NoError(t, s.Enqueue(t.Context(), jobs.Request{Job: "hook", Tenant: fmt.Sprint("customer-", i)}))
	}
	clock.Advance(5 * time.Minute)

	values := scrape(t, c)
	assert.InDelta(t, 3, values["runs_total succeeded hook"], 0)
	assert.InDelta(t, 0+60+120, values["rate_wait_seconds_total  hook"], 1)
	for series := range values {
		assert.NotContains(t, series, "customer")
	}
}

// A request is enqueued in a transaction. Its handler postpones, fails, and then succeeds.
func TestEachAttemptIsLinkedToTheSpanThatEnqueued(t *testing.T) {
	for where, app := range map[string]string{"on a node": "", "on a worker": "billing"} {
		t.Run(where, func(t *testing.T) {
			t.Parallel()
			recorder := tracetest.NewSpanRecorder()
			provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder))
			var calls atomic.Int32
			handler := func(ctx context.Context) error {
				assert.True(t, trace.SpanFromContext(ctx).IsRecording())
				return []error{fmt.Errorf("busy: %w", jobs.Postpone(0)), errors.New("no"), nil}[calls.Add(1)-1]
			}

			store, c := openStore(t), metrics.NewCollector()
			options := []jobs.Option{jobs.WithTraceParent(metrics.TraceParent), jobs.WithListener(c.Listen), jobs.WithLogger(quiet)}
			if app == "" {
				options = append(options, jobs.WithMiddleware(metrics.Trace(provider)))
			}
			s := jobs.NewScheduler(store, options...)
			ended := make(chan jobs.Run, 1)
			s.OnEnd(func(run jobs.Run) { ended <- run })
			require.NoError(t, s.Put(t.Context(), jobs.Job{Name: "receipt", Handler: "h", App: app, Attempts: 2, Backoff: jobs.Duration(time.Millisecond)}))

			ctx, checkout := provider.Tracer("shop").Start(t.Context(), "checkout")
			db := store.OpenDB()
			defer db.Close()
			tx, err := db.BeginTx(ctx, nil)
			require.NoError(t, err)
			require.NoError(t, s.EnqueueTx(ctx, tx, jobs.Request{Job: "receipt"}))
			require.NoError(t, tx.Commit())

			if app == "" {
				s.Handle("h", func(ctx context.Context, _ jobs.Run) error { return handler(ctx) })
				inBackground(t, s.Run)
			} else {
				startCenterAndWorker(t, s, app, provider, func(ctx context.Context, _ xxl.Run) error { return handler(ctx) })
			}
			run := <-ended
			require.Equal(t, jobs.Succeeded, run.State)

			spans := recorder.Ended()
			require.Len(t, spans, 3)
			for _, span := range spans {
				assert.Equal(t, "receipt", span.Name())
				assert.Contains(t, span.Attributes(), attribute.Int64("punctual.run", run.ID))
				require.Len(t, span.Links(), 1)
				assert.Equal(t, checkout.SpanContext().WithRemote(true), span.Links()[0].SpanContext)
			}
			assert.Contains(t, spans[0].Attributes(), attribute.String("punctual.outcome", "postponed"))
			assert.Empty(t, spans[0].Events())
			assert.Equal(t, []codes.Code{codes.Unset, codes.Error, codes.Unset},
				[]codes.Code{spans[0].Status().Code, spans[1].Status().Code, spans[2].Status().Code})
			assert.EventuallyWithT(t, func(collect *assert.CollectT) {
				assert.Subset(collect, scrape(t, c), map[string]float64{
					"runs_total postponed receipt": 1, "runs_total failed receipt": 1, "runs_total succeeded receipt": 1,
				})
			}, 20*time.Second, 10*time.Millisecond)
		})
	}
}

func startCenterAndWorker(t *testing.T, s *jobs.Scheduler, app string, provider trace.TracerProvider, handler xxl.Handler) {
	remote, err := center.New(t.Context(), s, center.WithLogger(quiet))
	require.NoError(t, err)
	mux := http.NewServeMux()
	remote.Mount(mux)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	token, err := remote.RotateToken(t.Context(), app)
	require.NoError(t, err)

	worker, err := xxl.NewWorker(xxl.Config{
		App: app, Token: token, Centers: []string{server.URL}, Dir: t.TempDir(), Logger: quiet, Tracer: metrics.TraceWorker(provider),
	})
	require.NoError(t, err)
	worker.Handle("h", handler)
	inBackground(t, remote.Run)
	inBackground(t, func(ctx context.Context) error { return worker.ListenAndServe(ctx, "127.0.0.1:0") })
}
