// Package metrics reports runs to Prometheus and OpenTelemetry.
//
// A [Collector] counts the events of a facade.Schedule or a jobs.Scheduler:
// give either [Collector.Listen] as its listener, and register the collector.
// [Collector.Watch] adds gauges: what waits, for how long, and whatever stops work.
//
// [Trace] is middleware that records a span for each attempt.
package metrics
