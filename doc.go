// Package punctual is the map of a scheduler that is never early, never runs
// one planned time twice and never dies of one bad task. It has no code: start
// at package facade.
//
// Imports point down this list only, so a program links only what it uses.
//
//	cmd/punctual        the command: serve, worker, jobs, import, backup, restore, next
//	jobs/console        web pages and JSON API, as an http.Handler
//	jobs/center         sends durable runs to remote workers
//	jobs/alert          tells chat services, mail and webhooks when jobs go wrong
//	jobs/xxl            the Go worker, which speaks xxl-job's protocol
//	jobs/sqlstore       SQLite and PostgreSQL behind jobs
//	jobs                durable jobs, triggers, requests, flows and runs
//	metrics             Prometheus and OpenTelemetry
//	taskpage            a page and JSON for a Schedule, as an http.Handler
//	reload              config files that reload
//	facade              Schedule: the helpers that application code calls, and per-task policies
//	executor            ScheduledExecutor: delay queue, workers, futures, shutdown, rejection
//	errorhandling       panics as errors, failure handlers, retry
//	timeutil/fakeclock  the test clock
//	timeutil/cron       cron dialects
//	timeutil            calendar arithmetic
package punctual
