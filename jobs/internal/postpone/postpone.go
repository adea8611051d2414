// Package postpone is the error with which a handler, on a node or on a worker,
// asks to be called again later.
package postpone

import (
	"errors"
	"time"

	"github.com/punctual/punctual/jobs/internal/when"
)

// The range of a postponement. Package check has the same limits for a job's
// durations, but a worker that imported it would link the whole scheduler.
const (
	shortest = time.Millisecond
	longest  = 100 * 365 * 24 * time.Hour
)

type request time.Duration

func (r request) Error() string { return "postponed by " + when.Format(time.Duration(r)) }

// By returns the error. It brings d into the range of a millisecond to 100 years.
func By(d time.Duration) error { return request(min(max(d, shortest), longest)) }

// Wait returns how long err asks to wait, if it wraps an error from [By].
func Wait(err error) (time.Duration, bool) {
	r, ok := errors.AsType[request](err)
	return time.Duration(r), ok
}
