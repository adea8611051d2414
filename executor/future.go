package executor

import (
	"context"
	"time"

	"github.com/punctual/punctual/internal/argument"
	"github.com/punctual/punctual/internal/engine"
	"github.com/punctual/punctual/internal/taskname"
)

// Future is an accepted task. It completes once, when the task's body has
// returned and will not run again.
type Future entry

func (f *Future) entry() *engine.Entry { return (*engine.Entry)(f) }

// Cancel lets no further run start and releases the task. It returns true if
// that prevented a run: false for a one-shot that has started, and for a task
// that has ended or was canceled before. A run that a worker has already taken
// goes on; wait for Done to be sure that it is over.
func (f *Future) Cancel() bool { return f.entry().Cancel(false) }

// Interrupt is Cancel, and also cancels the context of a run under way.
func (f *Future) Interrupt() bool { return f.entry().Cancel(true) }

// Wait returns nil, the task's error, [ErrCanceled] or [ErrShutdown] once the
// future completes. When a rule ends, the outcome is that of its last run. If
// ctx ends first, Wait returns the context's error and leaves the task alone.
func (f *Future) Wait(ctx context.Context) error { return f.entry().Wait(ctx) }

// Done is closed when the future completes.
func (f *Future) Done() <-chan struct{} { return f.entry().Done() }

// Next returns when the next run is due. It is zero if there is none, and during
// a run of a fixed-delay task, when it is not yet known.
func (f *Future) Next() time.Time {
	s := f.entry().Snapshot()
	if driver, ok := f.entry().Driver().(dated); ok && s.Due.Wall {
		return driver.date()
	}
	return s.Time()
}

// Reset moves a pending one-shot to d from now, as for a deadline that is put
// off. A negative d counts as zero. True means that the task will not start
// before then. False means that nothing changed: the task repeats, has started
// or has ended, or the executor has been stopped.
func (f *Future) Reset(d time.Duration) bool { return f.entry().Reset(d) }

// Result is the future of a function that returns a value.
type Result[T any] struct {
	*Future
	value T
}

// Call runs function once, after delay.
func Call[T any](e *ScheduledExecutor, delay time.Duration, function func(context.Context) (T, error)) (*Result[T], error) {
	if function == nil {
		return nil, argument.Task(nil)
	}
	result := new(Result[T])
	future, err := e.Schedule(delay, taskname.Alias(func(ctx context.Context) (err error) {
		result.value, err = function(ctx)
		return err
	}, function))
	if err != nil {
		return nil, err
	}
	result.Future = future
	return result, nil
}

// Get is Wait with the function's value, which is zero with any error.
func (r *Result[T]) Get(ctx context.Context) (value T, err error) {
	if err = r.Wait(ctx); err == nil {
		value = r.value
	}
	return value, err
}
