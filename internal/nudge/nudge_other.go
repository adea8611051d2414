//go:build !linux

package nudge

import "time"

// Timer does nothing on this system.
type Timer struct{ Ring func() }

// Set reports that Ring will not be called.
func (*Timer) Set(time.Duration) bool { return false }

// Close does nothing.
func (*Timer) Close() {}
