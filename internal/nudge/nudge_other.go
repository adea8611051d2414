//go:build !linux

package nudge

import "time"

// Timer does nothing on this system.
type Timer struct{}

// Set does nothing.
func (*Timer) Set(time.Duration) {}

// Close does nothing.
func (*Timer) Close() {}
