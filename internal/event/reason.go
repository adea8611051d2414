package event

import "errors"

// Package facade exports these reasons for skipping a run. They are declared here so
// that a remote worker, which needs them too, does not have to link that package.
var (
	ErrOverlap = errors.New("an earlier run is still going")
	ErrPaused  = errors.New("task was paused")
)
