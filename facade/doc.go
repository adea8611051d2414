// Package facade schedules application code: every so often, at a time of day,
// by cron, or once after a delay.
//
//	s := facade.New()
//	defer s.Shutdown(ctx)
//	s.AddEveryHour(settle)
//	s.AddCron("0 9 * * MON-FRI", report, facade.Timeout(time.Minute))
//
// Every Add method takes its times, the task and any [TaskOption]s, and returns
// a [Handle]. A bad argument gets executor.ErrInvalid, and nothing is scheduled.
//
// With no options a task is never early and never overlaps itself. If it
// fails or panics, the error handler hears of it and the task goes on. If times
// pass during a run or a suspend, one late run stands for them all, and then the
// task is back on its grid.
//
// Delays and periods follow monotonic time. Dates and calendar rules follow the
// wall clock, in the schedule's location. Every method may be called from any
// goroutine, and from inside a task, handler or listener.
//
// To test scheduled code, pass a fakeclock.Clock to [WithClock].
package facade
