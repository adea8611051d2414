package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/console"
	"github.com/punctual/punctual/jobs/sqlstore"
	"github.com/punctual/punctual/metrics"
)

// drainTimeout bounds each step of a stop: runs that wait for a worker go back to
// the store, and then open requests are cut off.
const drainTimeout = 5 * time.Second

type serveOptions struct {
	db, listen string
	tls        tlsOptions
	webhook    string
	retention  time.Duration
	demo       bool
	beforeRun  func(scheduler *jobs.Scheduler, remote *center.Center, url string) error // may be nil
}

func newServeCommand() *cobra.Command {
	options := serveOptions{retention: jobs.DefaultRetention}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the job center: console, JSON API and remote workers",
		Long: `Run the job center: console, JSON API and remote workers.

` + adminTokenVariable + ` is the bearer token of the API and /metrics, and
` + workerTokenVariable + ` the access token of workers. Unset, each is generated
on the first start and shown once. SIGTERM or Ctrl-C stops the center cleanly.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if options.demo {
				return serveDemo(cmd.Context(), options, cmd.OutOrStdout(), cmd.ErrOrStderr())
			}
			options.webhook = cmp.Or(options.webhook, os.Getenv("PUNCTUAL_WEBHOOK"))
			return serve(cmd.Context(), options, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	addDatabaseFlag(cmd, &options.db)
	flags := cmd.Flags()
	flags.StringVar(&options.listen, "listen", "127.0.0.1:8080", "the `address` to listen on")
	flags.StringVar(&options.tls.cert, "tls-cert", "", "serve HTTPS with the PEM certificate chain in this `file`")
	flags.StringVar(&options.tls.key, "tls-key", "", "the `file` with the certificate's PEM key")
	flags.StringVar(&options.tls.workerCA, "worker-ca", "", "trust only the PEM certificates in this `file` for https:// workers")
	flags.StringVar(&options.webhook, "webhook", "", "post each final failure to this `URL` (default $PUNCTUAL_WEBHOOK)")
	flags.Var((*daysFlag)(&options.retention), "retention", "how long ended runs are kept, such as 90d or 12h")
	flags.BoolVar(&options.demo, "demo", false, "use a throw-away database, with workers and jobs to look at")
	cmd.MarkFlagsMutuallyExclusive("demo", "db")
	cmd.MarkFlagsMutuallyExclusive("demo", "tls-cert")
	return cmd
}

func addDatabaseFlag(cmd *cobra.Command, db *string) {
	cmd.Flags().StringVar(db, "db", "", "a SQLite file or a postgres:// `URL` (default $PUNCTUAL_DB, or punctual.db)")
}

// databaseSource reads the environment only now, so that help shows no password.
func databaseSource(db string) string { return cmp.Or(db, os.Getenv("PUNCTUAL_DB"), "punctual.db") }

func openDatabase(ctx context.Context, db string) (*sqlstore.Store, error) {
	return sqlstore.Open(ctx, databaseSource(db))
}

// serve runs a center until ctx ends. Secrets go to out, and the log to errOut.
func serve(ctx context.Context, options serveOptions, out, errOut io.Writer) error {
	if options.retention <= 0 {
		return fmt.Errorf("--retention is %v; it must be positive", options.retention)
	}
	given, err := tokensFromEnvironment()
	if err != nil {
		return err
	}
	transport, err := options.tls.workerTransport()
	if err != nil {
		return err
	}
	defer transport.CloseIdleConnections()
	logger := slog.New(slog.NewTextHandler(errOut, nil))
	listener, url, err := listen(options.listen, options.tls, logger)
	if err != nil {
		return err
	}
	defer listener.Close()
	store, err := openDatabase(ctx, options.db)
	if err != nil {
		return err
	}
	defer store.Close()

	collector := metrics.NewCollector()
	scheduler := jobs.NewScheduler(store, jobs.WithLogger(logger), jobs.WithListener(collector.Listen),
		jobs.WithRetention(options.retention, 0), jobs.WithDrainTimeout(drainTimeout))
	remote, err := center.New(ctx, scheduler, center.WithLogger(logger), center.WithTransport(transport),
		center.WithWorkerToken(given.worker), center.WithWebhook(options.webhook))
	if err != nil {
		return err
	}
	showOnce(out, workerTokenVariable, remote.GeneratedToken())
	admin, generated, err := loadAdminToken(ctx, scheduler, given.admin)
	if err != nil {
		return err
	}
	showOnce(out, adminTokenVariable, generated)

	mux := http.NewServeMux()
	remote.Mount(mux)
	mux.Handle("GET /healthz", healthHandler(ctx, scheduler))
	mux.Handle("GET /metrics", admin.guard(metricsHandler(collector, scheduler, remote)))
	pages := console.New(scheduler, console.WithCenter(remote), console.WithTokenCheck(admin.matches), console.WithLogger(logger))
	mux.Handle("/", pages)
	if err := showFirstPassword(ctx, out, pages); err != nil {
		return err
	}
	if options.beforeRun != nil {
		if err := options.beforeRun(scheduler, remote, url); err != nil {
			return err
		}
	}

	_, _ = fmt.Fprintln(out, "Listening on", url)
	return runBehind(ctx, listener, mux, logger, func(ctx context.Context) error {
		return unlessDrained(remote.Run(ctx), scheduler, logger)
	})
}

// unlessDrained takes a stop as clean if it only gave back to the store the runs
// that were still waiting for a worker.
func unlessDrained(err error, scheduler *jobs.Scheduler, logger *slog.Logger) error {
	ctx, cancel := context.WithTimeout(context.Background(), monitorTimeout)
	defer cancel()
	if !errors.Is(err, context.DeadlineExceeded) || scheduler.Ping(ctx) != nil {
		return err
	}
	logger.Warn("stopped while runs were waiting for a worker", "detail", err)
	return nil
}

// runBehind serves handler for as long as the center runs, so that results are
// still taken while it drains.
func runBehind(ctx context.Context, listener net.Listener, handler http.Handler, logger *slog.Logger, runCenter func(context.Context) error) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		WriteTimeout:      2 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	served := make(chan error, 1)
	go func() {
		defer stop()
		served <- server.Serve(listener)
	}()
	err := runCenter(ctx)

	closing, cancel := context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	if server.Shutdown(closing) != nil {
		_ = server.Close()
	}
	if serveErr := <-served; !errors.Is(serveErr, http.ErrServerClosed) {
		return errors.Join(serveErr, err)
	}
	return err
}
