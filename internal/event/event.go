// Package event is what listeners, middleware and error handlers hear of a run,
// from a facade.Schedule and a jobs.Scheduler alike. Package facade gives its
// types their public names.
package event

import (
	"context"
	"errors"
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

// Kind says what an [Event] reports.
type Kind string

// Every Started is followed by one Finished or one Failed.
const (
	Started  Kind = "started"  // an attempt begins
	Finished Kind = "finished" // an attempt succeeded
	Failed   Kind = "failed"   // an attempt failed with Err
	Skipped  Kind = "skipped"  // Count runs were held back, for the reason in Err
	Missed   Kind = "missed"   // Count planned times passed with no run of their own
)

// The reasons in a Skipped event, beside the errors of a locker or an elector.
var (
	ErrOverlap = errors.New("an earlier run is still going")
	ErrPaused  = errors.New("task was paused")
)

// Event is something that happened to a task.
type Event struct {
	Run
	Kind     Kind
	Time     time.Time     // when it happened
	Lateness time.Duration // from when the attempt was due to its start
	Duration time.Duration // of the attempt, in Finished and Failed
	Count    int           // how many runs it stands for: 1, except in Skipped and Missed
	Err      error
}

// Start returns the event for an attempt that begins.
func Start(run Run, at time.Time, lateness time.Duration) Event {
	return Event{Run: run, Kind: Started, Time: at, Lateness: lateness, Count: 1}
}

// End returns the event that follows started, for an attempt that ended with err.
func End(started Event, at time.Time, took time.Duration, err error) Event {
	ended := started
	ended.Kind, ended.Time, ended.Duration, ended.Err = Finished, at, took, err
	if err != nil {
		ended.Kind = Failed
	}
	return ended
}

// A Listener hears of events.
type Listener func(Event)

// Middleware wraps each attempt: it calls next, or returns without doing so.
type Middleware func(ctx context.Context, run Run, next func(context.Context) error) error

// Chain joins middleware into one, with the first outermost.
func Chain(middleware ...Middleware) Middleware {
	middleware = slices.Clone(middleware)
	return func(ctx context.Context, run Run, next func(context.Context) error) error {
		for _, outer := range slices.Backward(middleware) {
			inner := next
			next = func(ctx context.Context) error { return outer(ctx, run, inner) }
		}
		return next(ctx)
	}
}
