// Package center sends the runs of durable jobs to remote workers: Go programs
// built on package xxl, and xxl-job executors of release 2.2 to 3.5.
//
// A [Center] makes a [jobs.Scheduler] take every job that has an App. You still put
// jobs, read runs and cancel them through the scheduler. Create the center
// with [New], serve its endpoints with [Center.Mount], and call [Center.Run] in
// place of the scheduler's Run. "punctual serve" is such a program.
//
// Any number of centers may share one PostgreSQL database. All are active, and a
// worker may talk to any of them.
//
// # What a center promises
//
//   - Before an attempt is sent, the store records which worker gets it. This is its
//     hand-off. It is sent to another only if that worker surely did not accept it.
//   - A result is stored before it is acknowledged. Only an attempt's first counts.
//   - Within 10 seconds, a worker that stops answering gets no more work. An attempt
//     that it has surely lost starts again, unless the job runs at most once. One
//     that may still be running stays open for the job's timeout, or for
//     [DefaultResultWait]. It then fails, and is retried if the job has attempts left.
//   - A run whose app has no live worker waits for one, for [DefaultWorkerWait].
//   - If an app has a token of its own, no other token can register or report for it.
package center

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/internal/gauge"
	"github.com/punctual/punctual/internal/peer"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/alert"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/records"
	"github.com/punctual/punctual/jobs/internal/remote"
	"github.com/punctual/punctual/jobs/internal/repeat"
)

// Limits, past which a registration or a fixed list is refused.
const (
	maxAppWorkers = check.MaxShards
	maxWorkers    = 10_000 // registered workers of all apps together
)

// The defaults of [WithWorkerWait] and [WithResultWait].
const (
	DefaultWorkerWait = 10 * time.Minute
	DefaultResultWait = 10 * time.Minute
)

// ErrWorker is wrapped by the error of a call that needed an answer from a worker, and
// got none.
var ErrWorker = errors.New("the worker is not available")

// Center connects a scheduler to remote workers. Its methods may be called from
// any goroutine.
type Center struct {
	gaugeSource
	scheduler              *jobs.Scheduler
	gateway                *remote.Gateway
	logger                 *slog.Logger
	transport              http.RoundTripper
	closeTransport         func()
	generatedToken         string
	workerWait, resultWait time.Duration

	directory  *directory
	router     *router
	admission  *admission
	alerts     *alert.Alerts
	complaints complaints

	// troubled is when the store last failed during a worker's call or an inquiry, in
	// Unix seconds. A heartbeat or a result may have gone unrecorded then.
	troubled atomic.Int64
	// restarted is when this center started, if the store has had workers before. Their
	// registrations may have expired while no center was up.
	restarted time.Time
	began     time.Time
	refused   atomic.Int64 // workers' calls that had a wrong token or a bad request

	ran   atomic.Bool
	calls sync.WaitGroup // deliveries, probes, inquiries and kills under way
}

type config struct {
	token                  string
	alerts                 alert.Config
	logger                 *slog.Logger
	transport              http.RoundTripper
	workerWait, resultWait time.Duration
}

// Option configures a [Center]. A zero value means the default.
type Option func(*config)

// WithWorkerToken sets the secret of the apps that have none of their own. By
// default one is generated and kept in the store: see [Center.GeneratedToken].
func WithWorkerToken(token string) Option { return func(c *config) { c.token = token } }

// WithWorkerWait sets how long an attempt waits for its app to have a live worker
// before it fails.
func WithWorkerWait(d time.Duration) Option { return func(c *config) { c.workerWait = d } }

// WithResultWait sets how long the center waits for the result of an attempt whose
// worker has stopped answering. A job that has a timeout waits for that instead.
func WithResultWait(d time.Duration) Option { return func(c *config) { c.resultWait = d } }

// WithLogger sets the logger. The default is [slog.Default].
func WithLogger(logger *slog.Logger) Option { return func(c *config) { c.logger = logger } }

// WithTransport sets the transport for calls to workers, for example to trust a
// private certificate authority. It must never repeat a request by itself.
func WithTransport(transport http.RoundTripper) Option {
	return func(c *config) { c.transport = transport }
}

// New makes scheduler take the jobs that have an App. It reads the apps and
// workers from the store, and starts nothing.
func New(ctx context.Context, scheduler *jobs.Scheduler, opts ...Option) (*Center, error) {
	var cfg config
	for _, opt := range opts {
		if opt != nil {
			opt(&cfg)
		}
	}
	if min(cfg.workerWait, cfg.resultWait) < 0 || max(cfg.workerWait, cfg.resultWait) > check.MaxDuration {
		return nil, errors.New("center: a wait must be from 0 to 100 years")
	}
	c := &Center{
		scheduler: scheduler, gateway: remote.For(scheduler), logger: cmp.Or(cfg.logger, slog.Default()), router: newRouter(),
		admission: newAdmission(crowded, appShare), transport: cfg.transport, closeTransport: func() {},
		workerWait: cmp.Or(cfg.workerWait, DefaultWorkerWait), resultWait: cmp.Or(cfg.resultWait, DefaultResultWait),
		began: time.Now(),
	}
	c.complaints.logger = c.logger
	if c.transport == nil {
		own := peer.NewTransport()
		c.transport, c.closeTransport = own, own.CloseIdleConnections
	}
	c.gaugeSource = gauge.NewSource(c.readGauges)
	if err := c.setUpAlerts(ctx, cfg.alerts); err != nil {
		return nil, err
	}
	token, err := c.sharedToken(ctx, cfg.token)
	if err != nil {
		return nil, fmt.Errorf("worker token: %w", err)
	}
	c.directory = newDirectory(scheduler, token, c.transport, c.logger)
	if err := c.directory.refresh(ctx); err != nil {
		return nil, fmt.Errorf("reading apps and workers: %w", err)
	}
	known, err := records.In(scheduler, addressRecords).List(ctx, records.Query{Limit: 1})
	if err != nil {
		return nil, fmt.Errorf("reading apps and workers: %w", err)
	}
	if len(known) > 0 {
		c.restarted = time.Now()
	}
	c.gateway.PlaceWith(c.placer)
	c.gateway.Handle(c.dispatch)
	return c, nil
}

// GeneratedToken returns the shared worker token if [New] has just made it, so
// that it can be shown once. Otherwise it is empty.
func (c *Center) GeneratedToken() string { return c.generatedToken }

// Run runs the scheduler and watches the workers until ctx ends. It then finishes
// sending the attempts that it has handed off, but does not wait for their results:
// workers report to another center, or to this one when it is back. Keep serving the
// endpoints until Run returns. It can be called only once.
func (c *Center) Run(ctx context.Context) error {
	if c.ran.Swap(true) {
		return errors.New("center: Run was called before")
	}
	defer c.closeTransport()
	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	var loops sync.WaitGroup
	loops.Go(func() { c.runAlerts(ctx, watching) })
	loops.Go(func() { repeat.Every(watching, c.logger, time.Second, "read apps and workers", c.directory.refresh) })
	loops.Go(func() { repeat.Every(watching, c.logger, time.Second/4, "probe workers", c.probeAll) })
	loops.Go(func() { repeat.Every(watching, c.logger, inquireEvery, "look for lost runs", c.inquireAll()) })
	loops.Go(func() { repeat.Every(watching, c.logger, time.Second/4, "resume waiting runs", c.watchApps()) })
	loops.Go(func() { repeat.Every(watching, c.logger, time.Second/4, "log", c.complaints.flush) })
	loops.Go(func() { repeat.Every(watching, c.logger, time.Second/4, "look for canceled runs", c.killAll) })
	err := c.scheduler.Run(ctx)
	stop()
	loops.Wait()
	c.calls.Wait()
	return err
}

func (c *Center) noteTrouble()           { c.troubled.Store(time.Now().Unix()) }
func (c *Center) lastTrouble() time.Time { return time.Unix(c.troubled.Load(), 0) }

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
