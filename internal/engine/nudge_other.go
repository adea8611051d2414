//go:build !linux

package engine

import "time"

// nudge does nothing here: the runtime's timer alone wakes the engine.
type nudge struct{}

func (*nudge) after(time.Duration) {}
func (*nudge) close()              {}
