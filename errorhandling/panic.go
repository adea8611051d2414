// Package errorhandling turns every way in which a task can go wrong into an
// error, and decides who hears of it and whether to try again.
//
// The executor, the facade and durable jobs apply it to every task, so there
// is nothing to switch on. Applications meet it when they write a [Handler],
// look inside a [PanicError] or end retries with [Permanent].
package errorhandling

import (
	"context"
	"fmt"

	"github.com/punctual/punctual/internal/guard"
	"github.com/punctual/punctual/internal/taskname"
)

// ErrGoexit is the failure of a task that called [runtime.Goexit], as
// testing.T's FailNow does.
var ErrGoexit = errGoexit()

func errGoexit() error { return guard.ErrGoexit }

func init() {
	guard.PanicAsError = func(value any, stack []byte) error { return &PanicError{Value: value, Stack: stack} }
}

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
	return taskname.Alias(func(ctx context.Context) error { return guard.Call(ctx, task) }, task)
}
