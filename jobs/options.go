package jobs

import (
	"log/slog"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
)

// Defaults of the options.
const (
	DefaultWorkers      = executor.MaxWorkers
	DefaultLease        = 5 * time.Second
	DefaultRetention    = 30 * 24 * time.Hour
	DefaultRetainedRuns = 10_000_000
)

const minLease = 500 * time.Millisecond

// Option configures a [Scheduler]. A nil, zero or negative value means the default.
type Option func(*Scheduler)

// WithClock sets the scheduler's clock. On PostgreSQL the database's clock says
// what is due, unless this one is a fake: one with a method Advance. Leases
// always go by real time.
func WithClock(clock clockwork.Clock) Option { return func(s *Scheduler) { s.clock = clock } }

// WithLogger sets the logger for trouble with the store and for the default
// error handler. The default is [slog.Default].
func WithLogger(logger *slog.Logger) Option { return func(s *Scheduler) { s.logger = logger } }

// WithErrorHandler sets who hears of failed attempts. The default is [errorhandling.Log].
func WithErrorHandler(handler errorhandling.Handler) Option {
	return func(s *Scheduler) { s.onError = handler }
}

// WithListener adds a listener for what happens on this node. For a job with an
// App, Started comes together with the outcome, on the node that stores it.
func WithListener(listener facade.Listener) Option {
	return func(s *Scheduler) {
		if listener != nil {
			s.listeners = append(s.listeners, listener)
		}
	}
}

// WithMiddleware wraps each call of a handler, with the first outermost.
func WithMiddleware(middleware ...facade.Middleware) Option {
	return func(s *Scheduler) {
		for _, m := range middleware {
			if m != nil {
				s.middleware = append(s.middleware, m)
			}
		}
	}
}

// WithNodeName sets the name under which runs are recorded. It need not be
// unique. The default is the host's name and the process ID.
func WithNodeName(name string) Option { return func(s *Scheduler) { s.nodeName = clip(name, MaxName) } }

// WithWorkers lets this node hold at most n runs at a time, and leave the rest
// to other nodes or for later.
func WithWorkers(n int) Option { return func(s *Scheduler) { s.workers = max(n, 0) } }

// WithRetention keeps ended runs for age, and at most the given number of them.
// Give all nodes the same values: each of them prunes.
func WithRetention(age time.Duration, runs int) Option {
	return func(s *Scheduler) { s.retention, s.retainedRuns = max(age, 0), max(runs, 0) }
}

// WithLease sets how long this node may be silent before others take over its
// runs. A longer lease lets handlers run through a longer outage of the
// database, and delays recovery as much. The least is half a second.
func WithLease(d time.Duration) Option {
	return func(s *Scheduler) {
		if d > 0 {
			s.lease = max(d, minLease)
		}
	}
}

// WithDrainTimeout makes [Scheduler.Run] cancel the handlers that still run d
// after its context has ended. By default it waits for them.
func WithDrainTimeout(d time.Duration) Option {
	return func(s *Scheduler) { s.drainTimeout = max(d, 0) }
}
