// Package taskname names a task after the function that the user wrote.
package taskname

import (
	"context"
	"reflect"
	"runtime"
)

type task = func(context.Context) error

// Function identifies a function without keeping its closure alive.
type Function uintptr

// Of returns the task's function, seeing through [Alias].
func Of(t task) Function { return Function(code(t)) }

// String returns the function's name.
func (f Function) String() string { return runtime.FuncForPC(uintptr(f)).Name() }

// Alias returns a task that runs wrapper and is named after the function original.
func Alias[F any](wrapper task, original F) task {
	return alias{wrapper, code(original)}.run
}

type alias struct {
	wrapper task
	code    uintptr
}

// question is how code finds the original of an alias. Nothing can be read from a func
// value, so code calls the alias with a question in place of a context. The alias then
// fills in the answer, and does not run its task.
type question struct {
	context.Context
	answer uintptr
}

func (a alias) run(ctx context.Context) error {
	if q, ok := ctx.(*question); ok {
		q.answer = a.code
		return nil
	}
	return a.wrapper(ctx)
}

// aliasCode is the code address that all aliases have.
var aliasCode = reflect.ValueOf(alias{}.run).Pointer()

// code returns the address of a function's code, or of its original's if it is an alias.
func code(function any) uintptr {
	pointer := reflect.ValueOf(function).Pointer()
	if t, ok := function.(task); ok && pointer == aliasCode {
		var q question
		_ = t(&q)
		return q.answer
	}
	return pointer
}
