package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/metrics"
)

const monitorTimeout = 3 * time.Second

// healthHandler fails once running has ended, or while the database cannot be written.
func healthHandler(running context.Context, scheduler *jobs.Scheduler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), monitorTimeout)
		defer cancel()
		switch {
		case running.Err() != nil:
			http.Error(w, "stopping", http.StatusServiceUnavailable)
		case scheduler.Ping(ctx) != nil:
			http.Error(w, "the database cannot be written", http.StatusServiceUnavailable)
		default:
			_, _ = io.WriteString(w, "ok\n")
		}
	}
}

func metricsHandler(runs *metrics.Collector, scheduler *jobs.Scheduler, remote *center.Center) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(runs, workerCollector{remote},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts{
		Name: "punctual_worker_calls_refused_total",
		Help: "Calls of workers that this center turned away, for a wrong token or a bad request.",
	}, func() float64 { return float64(remote.RefusedCalls()) }))
	scrape := promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Only the store knows of a job that was deleted at another center.
		ctx, cancel := context.WithTimeout(r.Context(), monitorTimeout)
		defer cancel()
		runs.ForgetFunc(func(job string) bool {
			_, err := scheduler.Get(ctx, job)
			return errors.Is(err, jobs.ErrNotFound)
		})
		scrape.ServeHTTP(w, r)
	})
}

var workersGauge = prometheus.NewDesc("punctual_app_workers",
	"An app's remote workers, by whether they answer this center.", []string{"app", "state"}, nil)

type workerCollector struct{ center *center.Center }

func (workerCollector) Describe(out chan<- *prometheus.Desc) { out <- workersGauge }

func (c workerCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), monitorTimeout)
	defer cancel()
	apps, _ := c.center.Apps(ctx) // without the database, the other metrics still count
	for _, app := range apps {
		alive := 0
		for _, worker := range app.Workers {
			if worker.Alive {
				alive++
			}
		}
		out <- prometheus.MustNewConstMetric(workersGauge, prometheus.GaugeValue, float64(alive), app.Name, "alive")
		out <- prometheus.MustNewConstMetric(workersGauge, prometheus.GaugeValue, float64(len(app.Workers)-alive), app.Name, "down")
	}
}
