package errorhandling

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"
)

// Failure describes one failed attempt at a run.
type Failure struct {
	Task    string    // the task's name, else its function's name
	Planned time.Time // when the run was due
	Attempt int       // counts from 1
	Err     error
}

// A Handler hears of every failure. It is called on the goroutine that ran the
// task, with no lock held, and for different tasks at the same time.
type Handler func(Failure)

// Log returns the default handler, which logs the task, planned time, attempt,
// error and, for a panic, the stack. A nil logger means [slog.Default].
func Log(logger *slog.Logger) Handler {
	return func(f Failure) {
		logError(logger, "task failed", f.Err,
			slog.String("task", f.Task), slog.Time("planned", f.Planned), slog.Int("attempt", f.Attempt))
	}
}

// Report passes f to the handler, or logs it if the handler is nil. If the
// handler panics, both the panic and f are logged.
func (h Handler) Report(logger *slog.Logger, f Failure) {
	if h == nil || !Shield(logger, "error handler", func() { h(f) }) {
		Shield(logger, "logger", func() { Log(logger)(f) })
	}
}

// Shield calls a user's callback and reports whether it returned. If it panics,
// Shield logs that, naming the callback as what. A [runtime.Goexit] is logged
// and goes on, so callers defer whatever must follow.
func Shield(logger *slog.Logger, what string, callback func()) (returned bool) {
	Try(context.Background(), func(context.Context) error { callback(); return nil }, func(err error) {
		if returned = err == nil; !returned {
			// The logger is the user's code too, and there is nobody left to tell.
			defer func() { _ = recover() }()
			logError(logger, what+" failed", err)
		}
	})
	return returned
}

func logError(logger *slog.Logger, message string, err error, attrs ...slog.Attr) {
	attrs = append(attrs, slog.Any("error", err))
	if p, ok := errors.AsType[*PanicError](err); ok {
		attrs = append(attrs, slog.String("stack", string(p.Stack)))
	}
	cmp.Or(logger, slog.Default()).LogAttrs(context.Background(), slog.LevelError, message, attrs...)
}
