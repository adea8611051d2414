// Package metrics reports runs to Prometheus and OpenTelemetry.
//
// A [Collector] counts the events of a facade.Schedule or a jobs.Scheduler:
// give either [Collector.Listen] as its listener, and register the collector.
// [Collector.Watch] adds gauges, which show how much work waits and what holds it up.
//
// [Trace] is middleware that records a span for each attempt, and [TraceWorker] does so
// on a remote worker. [TraceParent] links those spans to the span that enqueued the work.
package metrics
