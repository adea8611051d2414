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
	runs.Watch(scheduler)
	runs.Watch(remote)
	registry.MustRegister(runs, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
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
