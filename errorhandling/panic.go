// Package errorhandling turns every way in which a task can go wrong into an
// error, and decides who hears of it and whether to try again.
//
// The executor, the facade and durable jobs apply it to every task, so there
// is nothing to switch on. Applications meet it when they write a [Handler],
// look inside a [PanicError] or end retries with [Permanent].
package errorhandling

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/punctual/punctual/internal/taskname"
)

// ErrGoexit is the failure of a task that called [runtime.Goexit], as
// testing.T's FailNow does.
var ErrGoexit = errors.New("task called runtime.Goexit")

// PanicError is the failure of a task that panicked.
type PanicError struct {
	Value any    // what was passed to panic
	Stack []byte // the stack at the panic
}

func (e *PanicError) Error() string { return fmt.Sprintf("panic: %v", e.Value) }

// Unwrap returns the panic's value if that is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

// Wrap returns a task that runs task and returns a panic as a *[PanicError].
func Wrap(task func(context.Context) error) func(context.Context) error {
	if task == nil {
		return nil // so that scheduling it is refused
	}
	return taskname.Alias(func(ctx context.Context) error { return call(ctx, task) }, task)
}

// Try runs task and passes its outcome to then, exactly once: its error, a
// *[PanicError] or [ErrGoexit]. Nothing can stop a Goexit, so in that case the
// goroutine ends after then, and Try does not return.
func Try(ctx context.Context, task func(context.Context) error, then func(error)) {
	err := ErrGoexit
	defer func() { then(err) }()
	err = call(ctx, task)
}

func call(ctx context.Context, task func(context.Context) error) (err error) {
	// A flag, because recover returns nil for panic(nil) under GODEBUG=panicnil=1.
	returned := false
	defer func() {
		if !returned {
			err = &PanicError{Value: recover(), Stack: debug.Stack()}
		}
	}()
	if err = task(ctx); err != nil {
		// An error's methods are the task's code too, and panic on a typed nil.
		_, _ = err.Error(), errors.Is(err, ErrGoexit)
	}
	returned = true
	return err
}
