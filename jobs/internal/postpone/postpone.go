// Package postpone is the error with which a handler, on a node or on a worker,
// asks to be called again later.
package postpone

import (
	"errors"
	"time"

	"github.com/punctual/punctual/internal/event"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/when"
)

type request time.Duration

func (r request) Error() string { return "postponed by " + when.Format(time.Duration(r)) }

// Is lets package metrics, which cannot import this one, tell a postponement from a failure.
func (r request) Is(target error) bool { return target == event.ErrPostponed }

// By returns the error. It brings d into the range of a millisecond to 100 years.
func By(d time.Duration) error { return request(min(max(d, check.MinPeriod), check.MaxDuration)) }

// Wait returns how long err asks to wait, if it wraps an error from [By].
func Wait(err error) (time.Duration, bool) {
	r, ok := errors.AsType[request](err)
	return time.Duration(r), ok
}
