package executor

import (
	"github.com/punctual/punctual/internal/engine"
	"github.com/punctual/punctual/timeutil"
)

// Test for these with errors.Is.
var (
	// ErrRejected says that a task was not accepted, or was discarded to make room.
	ErrRejected = errRejected
	// ErrShutdown is the outcome of a task that shutdown kept from running. A task
	// that comes after shutdown gets an error that is both this and ErrRejected.
	ErrShutdown = errShutdown
	// ErrCanceled is the outcome of a task that Cancel kept from running.
	ErrCanceled = errCanceled
	// ErrInvalid says that an argument was wrong and nothing was scheduled. It
	// comes with the argument's name and value.
	ErrInvalid = timeutil.ErrInvalid
)

var errRejected, errShutdown, errCanceled = engine.ErrRejected, engine.ErrShutdown, engine.ErrCanceled
