package event

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/internal/guard"
)

// Emitter calls a scheduler's listeners, middleware and error handler. The zero
// value logs failures and does nothing else. Set it up before the first run, and
// call it with no lock held.
type Emitter struct {
	Logger  *slog.Logger          // nil means slog.Default
	OnError errorhandling.Handler // nil means the log

	listeners []Listener
	around    Middleware // all the middleware, chained
}

// Listen adds a listener, unless it is nil.
func (e *Emitter) Listen(listener Listener) {
	if listener != nil {
		e.listeners = append(e.listeners, listener)
	}
}

// Use adds middleware inside what is there already, leaving out any that is nil.
func (e *Emitter) Use(middleware ...Middleware) {
	for _, inner := range middleware {
		switch {
		case inner == nil:
		case e.around == nil:
			e.around = inner
		default:
			e.around = Chain(e.around, inner)
		}
	}
}

// Heard reports whether there is a listener, and so any point in making an event.
func (e *Emitter) Heard() bool { return len(e.listeners) > 0 }

// Wraps reports whether there is any middleware.
func (e *Emitter) Wraps() bool { return e.around != nil }

// Emit tells each listener. A panic in one is logged, and the rest still hear.
func (e *Emitter) Emit(event Event) {
	for _, listener := range e.listeners {
		guard.Shield(e.Logger, "listener", func() { listener(event) })
	}
}

// Call runs task inside the middleware, which gets a panic in it as an error.
func (e *Emitter) Call(ctx context.Context, run Run, task func(context.Context) error) error {
	if e.around == nil {
		return task(ctx)
	}
	return e.around(ctx, run, func(ctx context.Context) error { return guard.Call(ctx, task) })
}

// Fail tells the error handler. If the failure is logged, that is with attrs.
func (e *Emitter) Fail(run Run, err error, attrs ...slog.Attr) {
	logger := e.Logger
	if len(attrs) > 0 {
		logger = slog.New(cmp.Or(logger, slog.Default()).Handler().WithAttrs(attrs))
	}
	e.OnError.Report(logger, errorhandling.Failure{Task: run.Task, Planned: run.Planned, Attempt: run.Attempt, Err: err})
}
