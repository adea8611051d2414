// Package when compares times of which the zero value means never, and words durations.
package when

import (
	"strings"
	"time"
)

// Earliest takes the zero time to mean never.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Latest returns the later time. The zero time is before all others.
func Latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// HasCome takes the zero time to mean never.
func HasCome(t, now time.Time) bool { return !t.IsZero() && !t.After(now) }

// Format leaves out trailing zero units: "1h", not "1h0m0s".
func Format(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// Max is later than any time that is stored. Times are kept as nanoseconds since
// 1970, which run out in 2262.
var Max = time.Date(2250, 1, 1, 0, 0, 0, 0, time.UTC)

// Correction is how far the clock must go back to count as having been wrong.
// After a shorter step, triggers wait for it, so that no time comes twice.
const Correction = 3 * time.Hour
