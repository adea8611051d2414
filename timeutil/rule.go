package timeutil

import (
	"errors"
	"fmt"
	"time"
)

// A Rule says when something happens.
type Rule interface {
	// Next returns the first time strictly later than after, or the zero time
	// if there is none.
	Next(after time.Time) time.Time
}

// ErrInvalid is wrapped by every error about a bad argument.
var ErrInvalid = errors.New("invalid argument")

func invalid(name string, value any, want string) error {
	return fmt.Errorf("%w: %s is %v, want %s", ErrInvalid, name, value, want)
}

func checkRange(name string, value, low, high int) error {
	if value < low || value > high {
		return invalid(name, value, fmt.Sprintf("%d to %d", low, high))
	}
	return nil
}

// NextN returns the rule's first n times later than after, or fewer if it ends.
func NextN(rule Rule, after time.Time, n int) []time.Time {
	var times []time.Time
	for len(times) < n {
		if after = rule.Next(after); after.IsZero() {
			break
		}
		times = append(times, after)
	}
	return times
}
