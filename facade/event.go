package facade

import "github.com/punctual/punctual/internal/event"

// Run identifies one attempt at one planned time. Its fields are:
//
//	Task    string    // the task's name, else its function's name
//	Named   bool      // whether Task is a name that the user gave
//	Planned time.Time // when the run was due
//	Attempt int       // counts from 1; 0 in Skipped and Missed events
type Run = sharedRun

// Event is something that happened to a task. It embeds a [Run], and has:
//
//	Kind     EventKind
//	Time     time.Time     // when it happened
//	Lateness time.Duration // from when the attempt was due to its start
//	Duration time.Duration // of the attempt, in Finished and Failed
//	Count    int           // how many runs it stands for: 1, except in Skipped and Missed
//	Err      error
type Event = sharedEvent

// EventKind is a string that says what an [Event] reports.
type EventKind = sharedKind

// Every Started is followed by one Finished or one Failed.
const (
	Started  EventKind = "started"  // an attempt begins
	Finished EventKind = "finished" // an attempt succeeded
	Failed   EventKind = "failed"   // an attempt failed with Err
	Skipped  EventKind = "skipped"  // Count runs were held back, for the reason in Err
	Missed   EventKind = "missed"   // Count planned times passed with no run of their own
)

// The reasons in a [Skipped] event, beside the errors of a locker or an elector.
var (
	ErrOverlap = errOverlap // an earlier run is still going
	ErrPaused  = errPaused
)

// A Listener is a func(Event). It is called on the goroutine that caused the
// event, with no lock held, and for different tasks at the same time. It may
// call any method. If it panics, that is logged and nothing else changes. If it
// calls runtime.Goexit on Started, the attempt fails with it.
type Listener = sharedListener

// Middleware is a func(ctx context.Context, run Run, next Task) error that wraps
// each attempt: it calls next, or returns without doing so. A panic in the task
// reaches it as an *errorhandling.PanicError.
type Middleware = sharedMiddleware

// Chain joins middleware into one, with the first outermost.
func Chain(middleware ...Middleware) Middleware { return event.Chain(middleware...) }

// Package jobs has the same types and reasons. These names keep the place where
// both find them, which a user cannot import, out of the documentation.
type (
	sharedRun        = event.Run
	sharedEvent      = event.Event
	sharedKind       = event.Kind
	sharedListener   = event.Listener
	sharedMiddleware = event.Middleware
)

var errOverlap, errPaused = event.ErrOverlap, event.ErrPaused
