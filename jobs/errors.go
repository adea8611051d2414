package jobs

import (
	"errors"
	"fmt"
	"strings"

	"github.com/punctual/punctual/timeutil"
)

// Errors to test for with [errors.Is]. The errors that wrap them can be shown
// to a user as they are.
var (
	ErrInvalid   = timeutil.ErrInvalid // every *FieldError is one
	ErrNotFound  = errors.New("not found")
	ErrConflict  = errors.New("conflict")            // changed by someone else, already there, or still in use
	ErrEnded     = errors.New("already ended")       // the run or attempt has its outcome, or has passed to another node
	ErrQueueFull = errors.New("queue is full")       // the job has MaxQueued runs waiting
	ErrOverlap   = errors.New("still running")       // why a run was skipped
	ErrCanceled  = errors.New("run canceled")        // a handler's [context.Cause] after Cancel or ReplaceOverlap
	ErrLeaseLost = errors.New("node lost its lease") // a handler's [context.Cause] when another node may take its run
)

// Limits, past which a call is refused. A message is cut short instead.
const (
	MaxName        = 200      // bytes in the name of a job, group, handler, app or calendar
	MaxDescription = 2000     // bytes
	MaxParams      = 64 << 10 // bytes
	MaxMessage     = 16 << 10 // bytes
	MaxTriggers    = 1000     // of one job
	MaxChildren    = 1000     // of one job
	MaxExclusions  = 10_000   // entries of one calendar
	MaxAttempts    = 1000
	MaxShards      = 1000
	MaxQueued      = 10_000 // runs of one job that have yet to start
	MaxPage        = 1000   // results of one query; a greater limit means this one
	DefaultPage    = 50     // what a limit of zero means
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

func invalid(field, format string, args ...any) *FieldError {
	err := fmt.Errorf(format, args...)
	return &FieldError{Field: field, Problem: strings.ReplaceAll(err.Error(), ErrInvalid.Error()+": ", ""), cause: errors.Unwrap(err)}
}

// A refusal is one of the errors above, in words of its own.
type refusal struct {
	kind error
	text string
}

func refuse(kind error, format string, args ...any) error {
	return &refusal{kind, fmt.Sprintf(format, args...)}
}

func (e *refusal) Error() string { return e.text }
func (e *refusal) Unwrap() error { return e.kind }

func noSuchJob(name string) error { return refuse(ErrNotFound, "there is no job %.200q", name) }
func noSuchRun(id int64) error    { return refuse(ErrNotFound, "there is no run %d", id) }
