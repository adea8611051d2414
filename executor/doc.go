// Package executor runs tasks after a delay, at a time, periodically or by a
// rule. It is the Go counterpart of Java's ScheduledThreadPoolExecutor. Most
// applications use package facade, which adds calendar helpers and policies.
//
// # Promises
//
//   - A run is never early, never repeated, and never dropped without a report.
//   - No task can hurt another: not by an error, a panic, [runtime.Goexit] or,
//     unless the pool is fixed, by being slow. A failure goes to the error
//     handler, and a repeating task goes on.
//   - Every accepted task's [Future] completes.
//   - Every method may be called from any goroutine, and from inside a task.
//   - Time comes only from the executor's clock. Delays and periods follow its
//     monotonic time; dates and rules follow its wall time.
//
// A pending task has no goroutine. Its context is canceled by
// [Future.Interrupt], by a shutdown that is cut short, and when the run returns.
package executor
