// Package jobs runs schedules that survive a restart, once across many nodes.
//
//	store, err := sqlstore.Open(ctx, "jobs.db") // or a postgres:// URL
//	s := jobs.NewScheduler(store)
//	s.Handle("report", func(ctx context.Context, run jobs.Run) error { ... })
//	err = s.Put(ctx, jobs.Job{Name: "nightly", Handler: "report",
//		Triggers: []jobs.Trigger{jobs.Cron("0 2 * * *")}})
//	err = s.Run(ctx)
//
// A [Job] names a handler and has any number of triggers. Each planned time gets
// one [Run], which has one [Attempt], or more if it is retried or its node dies.
// A [Scheduler] is a node while it runs; nodes on one store share the work, and
// each takes only jobs that it has a handler for.
//
// # Promises
//
// There is one run record per job and planned time, across all nodes, and no run
// starts early. A time that gets no run is recorded as missed or skipped.
// Execution is at least once: if a node dies, another attempt starts elsewhere,
// so a handler should be safe to repeat. Job.AtMostOnce fails the run instead.
// A node that has been replaced cannot overwrite its successor's outcome. With
// [Scheduler.SucceedTx], a handler's writes to the store's database happen exactly once.
//
// # Work for later
//
// A [Request] is one piece of work for a job, with a time and parameters of its
// own: "remind this user tomorrow". [Scheduler.Enqueue] stores it,
// [Scheduler.EnqueueTx] does so in the caller's transaction, and [Typed] gives its
// parameters a Go type. A request with a key replaces the one that waits with that
// key, and [Scheduler.Withdraw] takes it back.
//
// Job.Concurrency limits how many run at once, and Job.Rate how many start in a
// window of time. Requests may name a tenant. A job's tenants take turns, and
// Job.TenantConcurrency and Job.TenantRate limit each of them.
//
// # Managing jobs
//
// [Scheduler.Put], [Scheduler.Delete], [Scheduler.Pause], [Scheduler.RunNow] and
// [Scheduler.Cancel] change jobs and runs. [Scheduler.Rerun] repeats a run, and
// [Scheduler.RerunAll] all that match a query. [Scheduler.List], [Scheduler.Runs],
// [Scheduler.Waiting] and [Scheduler.Stats] read. None needs Run, so a tool can
// manage a cluster that it is no part of.
//
// Job, Run and the like are declared in package model, whose documentation shows
// their fields. Programs need not import it.
//
// # Testing
//
// With [WithClock] and package fakeclock, one Advance runs everything that falls
// due and stores its outcome. See the example of [Scheduler.WaitStarted].
//
// # Remote runs
//
// A job with an App runs on other programs. Package center sends such runs to
// xxl-job workers.
package jobs
