package facade

import (
	"context"
	"slices"
	"time"
)

// Run identifies one attempt at one planned time.
type Run struct {
	Task    string    // the task's name, else its function's name
	Named   bool      // whether Task is a name that the user gave
	Planned time.Time // when the run was due
	Attempt int       // counts from 1; 0 in Skipped and Missed events
}

// EventKind says what an [Event] reports.
type EventKind string

// Every Started is followed by one Finished or one Failed.
const (
	Started  EventKind = "started"  // an attempt begins
	Finished EventKind = "finished" // an attempt succeeded
	Failed   EventKind = "failed"   // an attempt failed with Err
	Skipped  EventKind = "skipped"  // Count runs were held back, for the reason in Err
	Missed   EventKind = "missed"   // Count planned times passed with no run of their own
)

// Event is something that happened to a task.
type Event struct {
	Run
	Kind     EventKind
	Time     time.Time     // when it happened
	Lateness time.Duration // from when the attempt was due to its start
	Duration time.Duration // of the attempt, in Finished and Failed
	Count    int           // how many runs it stands for: 1, except in Skipped and Missed
	Err      error
}

// A Listener hears of events. It is called on the goroutine that caused the
// event, with no lock held, and for different tasks at the same time. It may
// call any method. If it panics, that is logged and nothing else changes. If it
// calls runtime.Goexit on Started, the attempt fails with it.
type Listener func(Event)

// Middleware wraps each attempt: it calls next, or returns without doing so.
// A panic in the task reaches it as an *errorhandling.PanicError.
type Middleware func(ctx context.Context, run Run, next Task) error

// Chain joins middleware into one, with the first outermost.
func Chain(middleware ...Middleware) Middleware {
	middleware = slices.Clone(middleware)
	return func(ctx context.Context, run Run, next Task) error {
		for _, outer := range slices.Backward(middleware) {
			inner := next
			next = func(ctx context.Context) error { return outer(ctx, run, inner) }
		}
		return next(ctx)
	}
}
