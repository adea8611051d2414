package timeutil

import "time"

// A Rule says when something happens.
type Rule interface {
	// Next returns the first time strictly later than after, or the zero time
	// if there is none.
	Next(after time.Time) time.Time
}
