// Package event calls the listeners, middleware and error handler of a
// facade.Schedule or a jobs.Scheduler, and survives whatever they do.
package event

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/internal/guard"
)

// Emitter holds one scheduler's listeners, middleware and error handler. The zero
// value logs failures and does nothing else. Set it up before the first run, and
// call it with no lock held.
//
// Run and Event are always facade.Run and facade.Event. They are type parameters
// only because package facade imports this one.
type Emitter[Run, Event any] struct {
	Logger  *slog.Logger          // nil means slog.Default
	OnError errorhandling.Handler // nil means the log

	listeners  []func(Event)
	middleware []func(context.Context, Run, func(context.Context) error) error // outermost first
}

// Listen adds a listener, unless it is nil.
func (e *Emitter[Run, Event]) Listen(listener func(Event)) {
	if listener != nil {
		e.listeners = append(e.listeners, listener)
	}
}

// Use adds middleware inside what is there already, unless it is nil.
func (e *Emitter[Run, Event]) Use(middleware func(context.Context, Run, func(context.Context) error) error) {
	if middleware != nil {
		e.middleware = append(e.middleware, middleware)
	}
}

// Heard reports whether there is a listener, and so any point in making an event.
func (e *Emitter[Run, Event]) Heard() bool { return len(e.listeners) > 0 }

// Wraps reports whether there is any middleware.
func (e *Emitter[Run, Event]) Wraps() bool { return len(e.middleware) > 0 }

// Emit tells each listener. A panic in one is logged, and the rest still hear.
func (e *Emitter[Run, Event]) Emit(event Event) {
	for _, listener := range e.listeners {
		guard.Shield(e.Logger, "listener", func() { listener(event) })
	}
}

// Call runs task inside the middleware, which gets a panic in the task as an error.
func (e *Emitter[Run, Event]) Call(ctx context.Context, run Run, task func(context.Context) error) error {
	if !e.Wraps() {
		return task(ctx)
	}
	return Nest(ctx, run, e.middleware, func(ctx context.Context) error { return guard.Call(ctx, task) })
}

// Nest calls task inside all of middleware, with the first outermost.
func Nest[Run any, Middleware ~func(context.Context, Run, func(context.Context) error) error](
	ctx context.Context, run Run, middleware []Middleware, task func(context.Context) error,
) error {
	for _, outer := range slices.Backward(middleware) {
		inner := task
		task = func(ctx context.Context) error { return outer(ctx, run, inner) }
	}
	return task(ctx)
}

// Fail tells the error handler. If the failure is logged, that is with attrs.
func (e *Emitter[Run, Event]) Fail(failure errorhandling.Failure, attrs ...slog.Attr) {
	logger := e.Logger
	if len(attrs) > 0 {
		logger = slog.New(cmp.Or(logger, slog.Default()).Handler().WithAttrs(attrs))
	}
	Report(e.OnError, logger, failure)
}

// Report passes a failure to the user's handler, or logs it if that is nil. If the
// handler panics, both the panic and the failure are logged.
func Report(handler errorhandling.Handler, logger *slog.Logger, failure errorhandling.Failure) {
	if handler == nil || !guard.Shield(logger, "error handler", func() { handler(failure) }) {
		guard.Shield(logger, "logger", func() { errorhandling.Log(logger)(failure) })
	}
}
