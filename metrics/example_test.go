package metrics_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/sqlstore"
	"github.com/punctual/punctual/jobs/xxl"
	"github.com/punctual/punctual/metrics"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

func Example() {
	clock := fakeclock.New(time.Unix(0, 0))

	collector := metrics.NewCollector()
	s := facade.New(
		facade.WithListener(collector.Listen),
		facade.WithMiddleware(metrics.Trace(nil)),
		facade.WithClock(clock),
	)
	collector.Watch(s)
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector)
	handler := promhttp.HandlerFor(registry, promhttp.HandlerOpts{})

	defer s.Stop()
	if _, err := s.AddEvery(time.Minute, facade.Func(func() {}), facade.Name("report")); err != nil {
		log.Print(err)
	}
	clock.Advance(time.Hour)

	page := httptest.NewRecorder()
	handler.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for line := range strings.Lines(page.Body.String()) {
		if strings.HasPrefix(line, "punctual_runs") || strings.HasPrefix(line, "punctual_last") || strings.HasPrefix(line, "punctual_pending") {
			fmt.Print(line)
		}
	}
	// Output:
	// punctual_last_success_timestamp_seconds{task="report"} 3600
	// punctual_pending_tasks 1
	// punctual_runs_total{outcome="failed",task="report"} 0
	// punctual_runs_total{outcome="missed",task="report"} 0
	// punctual_runs_total{outcome="skipped",task="report"} 0
	// punctual_runs_total{outcome="succeeded",task="report"} 60
}

// A listener or middleware of your own goes in the same places.
func Example_own() {
	listener := func(e facade.Event) {
		if e.Kind == facade.Failed {
			fmt.Println(e.Task, "failed on attempt", e.Attempt, "-", e.Err)
		}
	}
	explain := func(ctx context.Context, run facade.Run, next facade.Task) error {
		if err := next(ctx); err != nil {
			return fmt.Errorf("run of %s: %w", run.Planned.UTC().Format(time.TimeOnly), err)
		}
		return nil
	}

	clock := fakeclock.New(time.Unix(0, 0))
	s := facade.New(facade.WithClock(clock), facade.WithListener(listener), facade.WithMiddleware(explain),
		facade.WithErrorHandler(func(errorhandling.Failure) {}))
	defer s.Stop()
	if _, err := s.AddDelay(time.Hour, func(context.Context) error { return errors.New("disk full") }, facade.Name("backup")); err != nil {
		log.Print(err)
	}
	clock.Advance(time.Hour)
	// Output: backup failed on attempt 1 - run of 01:00:00: disk full
}

func ExampleCollector_Watch() {
	ctx := context.Background()
	store, err := sqlstore.Open(ctx, "jobs.db")
	if err != nil {
		log.Print(err)
		return
	}
	defer store.Close()

	collector := metrics.NewCollector()
	scheduler := jobs.NewScheduler(store, jobs.WithListener(collector.Listen))
	collector.Watch(scheduler)
	prometheus.MustRegister(collector)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// The span of an attempt is linked to the span that enqueued its request.
func ExampleTraceParent() {
	ctx, stop := context.WithCancel(context.Background())
	dir, err := os.MkdirTemp("", "trace")
	check(err)
	defer os.RemoveAll(dir)
	store, err := sqlstore.Open(ctx, filepath.Join(dir, "jobs.db"))
	check(err)
	defer store.Close()
	recorder := tracetest.NewSpanRecorder()
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder))

	scheduler := jobs.NewScheduler(store,
		jobs.WithTraceParent(metrics.TraceParent),
		jobs.WithMiddleware(metrics.Trace(provider)),
	)
	scheduler.Handle("receipt", func(context.Context, jobs.Run) error { return nil })
	scheduler.OnEnd(func(jobs.Run) { stop() })
	check(scheduler.Put(ctx, jobs.Job{Name: "receipt", Handler: "receipt"}))

	checkoutCtx, checkout := provider.Tracer("shop").Start(ctx, "checkout")
	check(scheduler.Enqueue(checkoutCtx, jobs.Request{Job: "receipt"}))
	checkout.End()

	check(scheduler.Run(ctx))
	attempt := recorder.Ended()[1]
	linked := attempt.Links()[0].SpanContext.SpanID() == checkout.SpanContext().SpanID()
	fmt.Println(attempt.Name(), "is linked to checkout:", linked)
	// Output: receipt is linked to checkout: true
}

func ExampleTraceWorker() {
	worker, err := xxl.NewWorker(xxl.Config{
		App:     "billing",
		Token:   os.Getenv("PUNCTUAL_WORKER_TOKEN"),
		Centers: []string{"http://127.0.0.1:8080"},
		Tracer:  metrics.TraceWorker(nil),
	})
	check(err)
	worker.Handle("receipt", func(context.Context, xxl.Run) error { return nil })
	check(worker.ListenAndServe(context.Background(), ""))
}
