// Package punctual is the map of a scheduler that is never early, never runs
// twice and never dies of one bad task. It has no code: start at package facade.
//
// Imports point down this list only, so a program pays only for what it uses.
//
//	cmd/punctual        the command: next, serve, jobs
//	jobs/console        web pages and JSON API, as an http.Handler
//	jobs/center         sends durable runs to remote workers
//	jobs/xxl            the xxl-job wire protocol, and the Go worker that speaks it
//	jobs/sqlstore       SQLite and PostgreSQL behind jobs
//	jobs                durable jobs, triggers and runs
//	metrics             Prometheus and OpenTelemetry
//	reload              config files that reload
//	facade              Schedule: the helpers that application code calls, and per-task policies
//	executor            ScheduledExecutor: delay queue, workers, futures, shutdown, rejection
//	errorhandling       panics as errors, failure handlers, retry
//	timeutil/fakeclock  the test clock
//	timeutil/cron       cron dialects
//	timeutil            calendar arithmetic
package punctual
