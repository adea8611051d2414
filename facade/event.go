package facade

import (
	"context"
	"slices"
	"time"

	"github.com/punctual/punctual/internal/event"
)

// Run identifies one attempt of a run, of a task in memory or of a durable job.
type Run struct {
	ID      int64     // of a durable run; zero for a task in memory
	Task    string    // the task's name, else its function's name
	Named   bool      // whether Task is a name that the user gave
	Planned time.Time // when the run was due
	Attempt int       // counts from 1; 0 in Skipped and Missed events

	// TraceParent names the span that asked for a durable run, if the scheduler has
	// jobs.WithTraceParent. It is in the form of the W3C header of that name.
	TraceParent string
}

// Event is something that happened to a task or a durable job.
type Event struct {
	Run
	Kind     EventKind
	Time     time.Time     // when it happened
	Lateness time.Duration // from when the attempt was due to its start
	Duration time.Duration // of the attempt, in Finished, Failed and Postponed
	Count    int           // how many runs it stands for: 1, except in Skipped and Missed
	Err      error         // why the attempt failed, or why the runs were skipped
}

// EventKind says what an [Event] reports.
type EventKind string

// Every Started is followed by one Finished, one Failed or one Postponed.
const (
	Started   EventKind = "started"   // an attempt begins
	Finished  EventKind = "finished"  // an attempt succeeded
	Failed    EventKind = "failed"    // an attempt failed with Err
	Postponed EventKind = "postponed" // a durable attempt asked to be called again later: neither a success nor a failure
	Skipped   EventKind = "skipped"   // Count runs were held back, for the reason in Err
	Missed    EventKind = "missed"    // Count planned times passed with no run of their own
)

// The reasons in a [Skipped] event, beside the errors of a locker or an elector.
var (
	ErrOverlap = errOverlap // an earlier run is still going
	ErrPaused  = errPaused  // the task or its schedule was paused
)

var errOverlap, errPaused = event.ErrOverlap, event.ErrPaused

// A Listener hears of events. It is called on the goroutine that caused the
// event, with no lock held, and for different tasks at the same time. It may
// call any method. If it panics, that is logged and nothing else changes. If it
// calls runtime.Goexit on Started, the attempt fails with it.
type Listener func(Event)

// Middleware wraps each attempt: it calls next, or returns without doing so. A
// panic in the task reaches it as an *errorhandling.PanicError.
type Middleware func(ctx context.Context, run Run, next Task) error

// Chain joins middleware into one, with the first outermost.
func Chain(middleware ...Middleware) Middleware {
	middleware = slices.Clone(middleware)
	return func(ctx context.Context, run Run, next Task) error { return event.Nest(ctx, run, middleware, next) }
}
