package executor

import (
	"log/slog"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/internal/engine"
)

// An Option configures [New]. A zero, negative or nil value means the default.
type Option func(*settings)

type settings engine.Config

// WithClock sets the source of all time. The default is the real clock.
func WithClock(clock clockwork.Clock) Option {
	return func(c *settings) { c.Clock = clock }
}

// WithWorkers fixes the pool at n workers. With one, tasks run strictly by due
// time and then by submission.
//
// The default pool keeps GOMAXPROCS workers, grows up to [MaxWorkers] while due
// work waits behind blocked tasks, and shrinks again.
func WithWorkers(n int) Option {
	return func(c *settings) { c.Workers = n }
}

// WithCapacity lets at most n tasks be pending. One more goes to the
// [RejectionPolicy]. A repeating task that was accepted always gets back in.
// The default is no limit.
func WithCapacity(n int) Option {
	return func(c *settings) { c.Capacity = max(n, 0) }
}

// WithRejectionPolicy sets what happens when the queue is full. The default is [Abort].
func WithRejectionPolicy(policy RejectionPolicy) Option {
	return func(c *settings) {
		c.OnOverflow = nil
		if policy != nil {
			c.OnOverflow = func(o *engine.Overflow) error { return policy((*Rejection)(o)) }
		}
	}
}

// WithErrorHandler sets who hears of failures. The default is [errorhandling.Log].
func WithErrorHandler(handler errorhandling.Handler) Option {
	return func(c *settings) { c.OnError = handler }
}

// WithLogger sets the logger for warnings and for the default error handler.
// The default is [slog.Default].
func WithLogger(logger *slog.Logger) Option {
	return func(c *settings) { c.Logger = logger }
}

// WithDelayedAfterShutdown lets one-shots that are not yet due run at their
// times after Stop. The executor is done only when the last has run.
func WithDelayedAfterShutdown() Option {
	return func(c *settings) { c.KeepDelayed = true }
}

// WithPeriodicAfterShutdown lets repeating tasks go on after Stop, until they
// are canceled or the shutdown is cut short.
func WithPeriodicAfterShutdown() Option {
	return func(c *settings) { c.KeepPeriodic = true }
}
