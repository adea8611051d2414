package facade

import (
	"log/slog"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/internal/event"
	"github.com/punctual/punctual/internal/replica"
	"github.com/punctual/punctual/timeutil/cron"
)

// An Option configures [New]. A zero or nil value means the default.
type Option func(*settings)

type settings struct {
	clock    clockwork.Clock
	location *time.Location
	emitter  event.Emitter[Run, Event]
	workers  int
	executor *executor.ScheduledExecutor
	noGuard  bool
	dialect  cron.Dialect
	locker   replica.Locker
	elector  replica.Elector
}

// WithClock sets the source of all time. The default is the real clock.
func WithClock(clock clockwork.Clock) Option { return func(s *settings) { s.clock = clock } }

// WithLocation sets the zone of calendar rules. The default is [time.Local].
func WithLocation(loc *time.Location) Option { return func(s *settings) { s.location = loc } }

// WithErrorHandler sets who hears of each failed attempt. The default is [errorhandling.Log].
func WithErrorHandler(handler errorhandling.Handler) Option {
	return func(s *settings) { s.emitter.OnError = handler }
}

// WithLogger sets the logger for warnings and for the default error handler.
// The default is [slog.Default].
func WithLogger(logger *slog.Logger) Option { return func(s *settings) { s.emitter.Logger = logger } }

// WithWorkers lets at most n tasks run at once; see [executor.WithWorkers].
func WithWorkers(n int) Option { return func(s *settings) { s.workers = n } }

// WithExecutor runs the tasks on e, whose clock and workers then count in place
// of WithClock and WithWorkers, and whose handler and logger are the defaults.
// Stopping the schedule leaves e running. Stopping e stops the schedule. Either
// way, e's AfterShutdown options apply to the schedule's tasks.
func WithExecutor(e *executor.ScheduledExecutor) Option { return func(s *settings) { s.executor = e } }

// WithoutGuardDelay drops the one or two seconds that AddEveryHour, AddFixedTime
// and AddFixedHour wait past their nominal times.
func WithoutGuardDelay() Option { return func(s *settings) { s.noGuard = true } }

// WithCronDialect sets how AddCron reads expressions. The default is to detect it.
func WithCronDialect(dialect cron.Dialect) Option { return func(s *settings) { s.dialect = dialect } }

// WithListener adds a listener for the events of every task.
func WithListener(listener Listener) Option { return func(s *settings) { s.emitter.Listen(listener) } }

// WithMiddleware adds middleware around every attempt. The first is outermost.
func WithMiddleware(middleware ...Middleware) Option {
	return func(s *settings) {
		for _, each := range middleware {
			s.emitter.Use(each)
		}
	}
}
