package jobs

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/node"
)

// DefaultRetention is how long ended runs are kept without [WithRetention].
const DefaultRetention = 30 * 24 * time.Hour

const (
	defaultWorkers      = executor.MaxWorkers
	defaultLease        = 5 * time.Second
	defaultRetainedRuns = 10_000_000
)

const minLease = 500 * time.Millisecond

// Option configures a [Scheduler]. A nil, zero or negative value means the default.
type Option func(*config)

type config struct {
	book ledger.Config
	host node.Config
}

func newConfig(opts []Option) (c config) {
	for _, opt := range opts {
		if opt != nil {
			opt(&c)
		}
	}
	if c.book.Clock == nil {
		c.book.Clock = clockwork.NewRealClock()
	}
	machine, _ := os.Hostname()
	c.book.NodeName = cmp.Or(c.book.NodeName, fmt.Sprintf("%s:%d", check.Clip(machine, MaxName), os.Getpid()))
	c.book.Logger = cmp.Or(c.book.Logger, slog.Default())
	c.host.Workers = cmp.Or(c.host.Workers, defaultWorkers)
	c.host.Lease = cmp.Or(c.host.Lease, defaultLease)
	c.host.Retention = cmp.Or(c.host.Retention, DefaultRetention)
	c.host.RetainedRuns = cmp.Or(c.host.RetainedRuns, defaultRetainedRuns)
	return c
}

// WithClock sets the scheduler's clock. On PostgreSQL the database's clock says
// what is due, unless this one is a fake: one with a method Advance. Leases
// always go by real time.
func WithClock(clock clockwork.Clock) Option { return func(c *config) { c.book.Clock = clock } }

// WithLogger sets the logger for trouble with the store and for the default
// error handler. The default is [slog.Default].
func WithLogger(logger *slog.Logger) Option { return func(c *config) { c.book.Logger = logger } }

// WithErrorHandler sets who hears of failed attempts. The default is [errorhandling.Log].
func WithErrorHandler(handler errorhandling.Handler) Option {
	return func(c *config) { c.book.OnError = handler }
}

// WithListener adds a listener for what happens on this node. For a job with an
// App, Started comes together with the outcome, on the node that stores it.
func WithListener(listener facade.Listener) Option {
	return func(c *config) { c.book.Listen(listener) }
}

// WithMiddleware wraps each call of a handler, with the first outermost.
func WithMiddleware(middleware ...facade.Middleware) Option {
	return func(c *config) {
		for _, each := range middleware {
			c.book.Use(each)
		}
	}
}

// WithTraceParent links the span of each attempt to the span that enqueued its request,
// or that asked for its run. traceParent names the span in a context: pass
// metrics.TraceParent. Its text is stored with the work, and middleware and Go workers
// get it as the run's TraceParent.
func WithTraceParent(traceParent func(context.Context) string) Option {
	return func(c *config) { c.book.TraceOf = traceParent }
}

// WithNodeName sets the name under which runs are recorded. It need not be
// unique. The default is the host's name and the process ID.
func WithNodeName(name string) Option {
	return func(c *config) { c.book.NodeName = check.Clip(name, MaxName) }
}

// WithWorkers lets this node hold at most n runs at a time, and leave the rest
// to other nodes or for later. The default is 50,000.
func WithWorkers(n int) Option { return func(c *config) { c.host.Workers = max(n, 0) } }

// WithRetention keeps ended runs for age, and at most the given number of them.
// The defaults are 30 days and 10 million.
// Give all nodes the same values: each of them prunes.
func WithRetention(age time.Duration, runs int) Option {
	return func(c *config) { c.host.Retention, c.host.RetainedRuns = max(age, 0), max(runs, 0) }
}

// WithLease sets how long this node may be silent before others take over its
// runs. A longer lease lets handlers run through a longer outage of the
// database, and delays recovery as much. The default is 5 seconds, and the least
// is half a second.
func WithLease(d time.Duration) Option {
	return func(c *config) {
		if d > 0 {
			c.host.Lease = max(d, minLease)
		}
	}
}

// WithDrainTimeout makes [Scheduler.Run] cancel the handlers that still run d
// after its context has ended. By default it waits for them.
func WithDrainTimeout(d time.Duration) Option {
	return func(c *config) { c.host.DrainTimeout = max(d, 0) }
}
