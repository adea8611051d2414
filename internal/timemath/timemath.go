// Package timemath is arithmetic on durations that cannot overflow.
package timemath

import (
	"math"
	"time"
)

// Never is later than any time that a clock will reach.
const Never = time.Duration(math.MaxInt64)

// Add returns a+b, or Never or -Never if the sum does not fit in a Duration.
func Add(a, b time.Duration) time.Duration {
	sum := a + b
	switch {
	case (sum > a) == (b > 0):
		return sum
	case b > 0:
		return Never
	}
	return -Never
}
