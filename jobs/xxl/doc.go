// Package xxl makes a Go program a worker of a Punctual center or of an xxl-job
// one (releases 2.2 to 3.5). xxl-job calls this an executor.
//
// Create a [Worker], give it a [Handler] for each name that jobs refer to, and
// call [Worker.ListenAndServe]. To share a server with the rest of the program,
// mount the Worker as an [net/http.Handler] and call [Worker.Run] instead.
//
// # What a worker promises
//
//   - A run that is sent twice runs once.
//   - Each accepted run gets one result, which is offered until a center
//     acknowledges it, also after a restart. A run that a crash cut short is
//     reported as failed at the next start.
//   - A panic or [runtime.Goexit] fails only its own run.
//   - A timeout, a kill or a newer run under COVER_EARLY cancels the handler's
//     context. The run lasts until the handler has returned, so no retry starts
//     beside it. One that takes over five seconds is logged and shown as stuck.
//   - Source code (xxl-job's GLUE) is refused.
//
// The package compiles no database code. Its state is a journal and the runs'
// logs, in [Config.Dir].
// It compiles no OpenTelemetry either: for spans, set [Config.Tracer].
package xxl
