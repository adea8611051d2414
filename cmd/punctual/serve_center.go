package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/punctual/punctual/cmd/punctual/internal/settings"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/console"
	"github.com/punctual/punctual/metrics"
)

// drainTimeout bounds each of the two steps of the center's stop. After the first,
// runs that still wait for a slow worker go back to the store. After the second, HTTP
// requests that are still open are cut off.
const drainTimeout = 5 * time.Second

// A companion works beside a center, in its process: its own worker, or the demo.
type companion interface {
	// Prepare is called before the center takes requests.
	Prepare(context.Context, *jobs.Scheduler, *center.Center) error
	// Run works until its context ends. The center listens at url, on loopback.
	Run(ctx context.Context, url string) error
}

// runCenter puts the center together, and runs it until ctx ends. inside is nil if it
// has no companion.
func runCenter(ctx context.Context, options serveOptions, inside companion, out io.Writer, logger *slog.Logger) error {
	given, err := tokensFromEnvironment()
	if err != nil {
		return err
	}
	transport, err := options.tls.transport()
	if err != nil {
		return err
	}
	defer transport.CloseIdleConnections()
	listener, url, err := listenAsCenter(options.listen, options.tls, logger)
	if err != nil {
		return err
	}
	defer listener.Close()
	store, err := options.db.open(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	if file := store.UpgradeCopy(); file != "" {
		logger.Info("upgraded the database, and kept a copy for the old release", "copy", file)
	}

	collector := metrics.NewCollector()
	scheduler := jobs.NewScheduler(store, jobs.WithLogger(logger), jobs.WithListener(collector.Listen),
		jobs.WithRetention(options.retention, 0), jobs.WithDrainTimeout(drainTimeout))
	remote, err := center.New(ctx, scheduler, center.WithLogger(logger), center.WithTransport(transport),
		center.WithWorkerToken(given.worker), center.WithWebhook(options.webhook),
		center.WithConsoleURL(cmp.Or(options.publicURL, linkTo(url))),
		center.WithWorkerWait(options.workerWait), center.WithResultWait(options.resultWait))
	if err != nil {
		return err
	}
	showOnce(out, settings.WorkerToken, remote.GeneratedToken())
	admin, generated, err := loadAdminToken(ctx, scheduler, given.admin)
	if err != nil {
		return err
	}
	showOnce(out, settings.AdminToken, generated)

	mux := http.NewServeMux()
	remote.Mount(mux)
	mux.Handle("GET /healthz", healthHandler(ctx, scheduler))
	mux.Handle("GET /metrics", admin.guard(metricsHandler(collector, scheduler, remote)))
	pages := console.New(scheduler, console.WithCenter(remote), console.WithTokenCheck(admin.matches),
		console.WithLogger(logger), console.WithTrustedProxies(options.proxies...))
	mux.Handle("/", pages)
	if err := showFirstPassword(ctx, out, pages); err != nil {
		return err
	}

	work := func(ctx context.Context) error { return unlessDrained(remote.Run(ctx), scheduler, logger) }
	if inside != nil {
		if err := inside.Prepare(ctx, scheduler, remote); err != nil {
			return err
		}
		work = withCompanion(work, inside, remote, logger)
	}
	_, _ = fmt.Fprintln(out, "Listening on", url)
	logger.Info("the center has started", "url", url, "version", version())
	return serveDuring(ctx, listener, mux, logger, work)
}

// withCompanion returns work that runs both the center and its companion. The center
// stops last, because the companion's workers must first report their results to it
// and deregister. If either fails, both stop.
func withCompanion(runCenter func(context.Context) error, inside companion, remote *center.Center, logger *slog.Logger) func(context.Context) error {
	return func(ctx context.Context) error {
		// The companion calls the center on a plain loopback port of its own. The public
		// one may serve HTTPS, with a certificate that is not valid for 127.0.0.1.
		listener, err := listenOn("127.0.0.1:0")
		if err != nil {
			return err
		}
		mux := http.NewServeMux()
		remote.Mount(mux)

		ctx, stopCompanion := context.WithCancel(ctx)
		defer stopCompanion()
		outliving, stopCenter := context.WithCancel(context.WithoutCancel(ctx))
		ended := make(chan error)
		go func() {
			err := runCenter(outliving)
			stopCompanion()
			ended <- err
		}()
		err = serveDuring(ctx, listener, mux, logger, func(ctx context.Context) error {
			return inside.Run(ctx, "http://"+listener.Addr().String())
		})
		stopCenter()
		return errors.Join(err, <-ended)
	}
}

// unlessDrained drops the error of a stop that ran out of time, as long as the store
// works. Nothing is lost then: the runs that were waiting for a worker are back in it.
func unlessDrained(err error, scheduler *jobs.Scheduler, logger *slog.Logger) error {
	ctx, cancel := context.WithTimeout(context.Background(), monitorTimeout)
	defer cancel()
	if !errors.Is(err, context.DeadlineExceeded) || scheduler.Ping(ctx) != nil {
		return err
	}
	logger.Warn("stopped while runs were waiting for a worker", "detail", err)
	return nil
}
