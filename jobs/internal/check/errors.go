// Package check holds the rules for what users give to a scheduler, and the
// errors with which it refuses them.
package check

import (
	"errors"
	"fmt"
	"strings"

	"github.com/punctual/punctual/internal/event"
	"github.com/punctual/punctual/timeutil"
)

// The kinds of refusal. Package jobs exports and explains them.
var (
	ErrInvalid   = timeutil.ErrInvalid
	ErrNotFound  = errors.New("not found")
	ErrConflict  = errors.New("conflict")
	ErrEnded     = event.ErrEnded
	ErrQueueFull = errors.New("queue is full")
	ErrCanceled  = event.ErrCanceled
	ErrLeaseLost = errors.New("node lost its lease")
)

// FieldError says which value was refused, and why.
type FieldError struct {
	Job     string `json:"job,omitempty"` // the job's name, if the value is part of one
	Field   string `json:"field"`         // as in JSON: "handler", "triggers[1].cron"
	Problem string `json:"problem"`
	cause   error
}

func (e *FieldError) Error() string {
	if e.Job == "" {
		return e.Field + ": " + e.Problem
	}
	return fmt.Sprintf("job %.200q: %s: %s", e.Job, e.Field, e.Problem)
}

// Is reports whether target is [ErrInvalid].
func (e *FieldError) Is(target error) bool { return target == ErrInvalid }

// Unwrap returns the error behind the problem, such as cron.ErrAmbiguous, if any.
func (e *FieldError) Unwrap() error { return e.cause }

// Invalid refuses the value of a field. A %w in the format becomes the cause.
func Invalid(field, format string, args ...any) *FieldError {
	err := fmt.Errorf(format, args...)
	return &FieldError{Field: field, Problem: strings.ReplaceAll(err.Error(), ErrInvalid.Error()+": ", ""), cause: errors.Unwrap(err)}
}

// A refusal is one of the errors above, in words of its own.
type refusal struct {
	kind error
	text string
}

// Refuse returns an error that is kind, and reads as the format does.
func Refuse(kind error, format string, args ...any) error {
	return &refusal{kind, fmt.Sprintf(format, args...)}
}

func (e *refusal) Error() string { return e.text }

func (e *refusal) Unwrap() error { return e.kind }

// NoSuchJob is an ErrNotFound.
func NoSuchJob(name string) error { return Refuse(ErrNotFound, "there is no job %.200q", name) }

// NoSuchRun is an ErrNotFound.
func NoSuchRun(id int64) error { return Refuse(ErrNotFound, "there is no run %d", id) }

// Needs refuses a field if something that it needs is lacking.
func Needs(lacking bool, field, what string) *FieldError {
	if lacking {
		return Invalid(field, "needs %s", what)
	}
	return nil
}

// ChildField names one of a job's children as a field.
func ChildField(i int) string { return fmt.Sprintf("children[%d]", i) }

// InTrigger makes a fault of a trigger one of its job.
func InTrigger(i int, err *FieldError) *FieldError {
	err.Field = fmt.Sprintf("triggers[%d].%s", i, err.Field)
	return err
}
