package facade

import "github.com/punctual/punctual/internal/event"

// Run identifies one attempt at one planned time. Its fields are:
//
//	Task    string    // the task's name, else its function's name
//	Named   bool      // whether Task is a name that the user gave
//	Planned time.Time // when the run was due
//	Attempt int       // counts from 1; 0 in Skipped and Missed events
type Run = event.Run

// Event is something that happened to a task. It embeds a [Run], and has:
//
//	Kind     EventKind
//	Time     time.Time     // when it happened
//	Lateness time.Duration // from when the attempt was due to its start
//	Duration time.Duration // of the attempt, in Finished and Failed
//	Count    int           // how many runs it stands for: 1, except in Skipped and Missed
//	Err      error
type Event = event.Event

// EventKind is a string that says what an [Event] reports.
type EventKind = event.Kind

// Every Started is followed by one Finished or one Failed.
const (
	Started  EventKind = event.Started  // an attempt begins
	Finished EventKind = event.Finished // an attempt succeeded
	Failed   EventKind = event.Failed   // an attempt failed with Err
	Skipped  EventKind = event.Skipped  // Count runs were held back, for the reason in Err
	Missed   EventKind = event.Missed   // Count planned times passed with no run of their own
)

// The reasons in a [Skipped] event, beside the errors of a locker or an elector.
var (
	ErrOverlap = event.ErrOverlap // an earlier run is still going
	ErrPaused  = event.ErrPaused
)

// A Listener is a func(Event). It is called on the goroutine that caused the
// event, with no lock held, and for different tasks at the same time. It may
// call any method. If it panics, that is logged and nothing else changes. If it
// calls runtime.Goexit on Started, the attempt fails with it.
type Listener = event.Listener

// Middleware is a func(ctx context.Context, run Run, next Task) error that wraps
// each attempt: it calls next, or returns without doing so. A panic in the task
// reaches it as an *errorhandling.PanicError.
type Middleware = event.Middleware

// Chain joins middleware into one, with the first outermost.
func Chain(middleware ...Middleware) Middleware { return event.Chain(middleware...) }
