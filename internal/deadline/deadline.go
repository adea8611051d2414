// Package deadline makes contexts that time out on an injected clock.
package deadline

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/internal/simtime"
)

// IsSystem reports whether clock is clockwork's real clock, which reads package time.
func IsSystem(clock clockwork.Clock) bool {
	return reflect.TypeOf(clock) == reflect.TypeOf(clockwork.NewRealClock())
}

// After is [context.WithTimeout] on clock. It stands in for
// clockwork.WithTimeout, whose Err blocks on a fake clock.
//
// On any clock but the system's, the context reports no deadline of its own.
// Packages net and context would compare it with the system's time.
func After(parent context.Context, clock clockwork.Clock, d time.Duration) (context.Context, context.CancelFunc) {
	if IsSystem(clock) {
		return context.WithTimeout(parent, d)
	}
	ctx, cancel := context.WithCancelCause(parent)
	timer := clock.AfterFunc(d, func() {
		cancel(context.DeadlineExceeded)
		simtime.Of(clock).Announce(ctx.Done())
	})
	return &timed{ctx}, func() {
		timer.Stop()
		cancel(nil)
	}
}

// timed makes Err report a timeout on an injected clock as DeadlineExceeded, not as Canceled.
type timed struct{ context.Context }

func (c *timed) Err() error {
	err := c.Context.Err()
	if err != nil && errors.Is(context.Cause(c.Context), context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	return err
}
