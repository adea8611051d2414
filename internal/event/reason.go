package event

import "errors"

// Tasks in memory and durable jobs share these errors, which the public packages export.
// They are declared here so that a remote worker does not have to link a scheduler.
var (
	ErrOverlap  = errors.New("an earlier run is still going")
	ErrPaused   = errors.New("task was paused")
	ErrCanceled = errors.New("task canceled")
	ErrEnded    = errors.New("task has ended")
)

// ErrPostponed matches every error that jobs.Postpone and xxl.Postpone return.
var ErrPostponed = errors.New("postponed")
