package errorhandling

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"time"
)

// defaultMaxBackoff is where the wait between attempts stops growing by default. A
// longer FirstBackoff is kept as it is.
const defaultMaxBackoff = 10 * time.Minute

// Retry says how often a failed run is tried. The zero value never retries.
type Retry struct {
	Attempts     int           // counts the first
	FirstBackoff time.Duration // the least wait before the second attempt
	MaxBackoff   time.Duration // where the wait stops growing; zero means 10 minutes
}

// Backoff returns how long to wait after the given attempt, counted from 1,
// ended with err, or false if no attempt follows. The wait doubles each time up
// to its limit, and up to a fifth is added at random so that tasks which
// failed together do not retry together.
func (r Retry) Backoff(attempt int, err error) (time.Duration, bool) {
	if err == nil || attempt >= r.Attempts || IsPermanent(err) {
		return 0, false
	}
	wait := max(r.FirstBackoff, 0)
	limit := cmp.Or(r.MaxBackoff, defaultMaxBackoff)
	for ; attempt > 1 && 0 < wait && wait < limit; attempt-- {
		wait += min(wait, limit-wait)
	}
	return max(wait, wait+rand.N(wait/5+1)), true // max undoes an overflow
}

// Permanent marks err as not worth retrying. It returns nil for nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

// IsPermanent reports whether err, or an error that it wraps, came from
// [Permanent].
func IsPermanent(err error) bool {
	_, ok := errors.AsType[permanentError](err)
	return ok
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }
