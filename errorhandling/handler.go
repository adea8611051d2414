package errorhandling

import (
	"errors"
	"log/slog"
	"time"

	"github.com/punctual/punctual/internal/guard"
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
		attrs := []slog.Attr{slog.String("task", f.Task)}
		if !f.Planned.IsZero() || f.Attempt != 0 { // both are zero for a failure that belongs to no run
			attrs = append(attrs, slog.Time("planned", f.Planned), slog.Int("attempt", f.Attempt))
		}
		attrs = append(attrs, slog.Any("error", f.Err))
		if p, ok := errors.AsType[*PanicError](f.Err); ok {
			attrs = append(attrs, slog.String("stack", string(p.Stack)))
		}
		guard.Log(logger, slog.LevelError, "task failed", attrs...)
	}
}
