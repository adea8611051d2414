package main

import (
	"context"
	"io"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/punctual/punctual/cmd/punctual/internal/settings"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
)

type serveOptions struct {
	db          database
	listen      string
	tls         tlsOptions
	proxies     settings.Networks
	webhook     string
	publicURL   string
	retention   time.Duration
	workerWait  time.Duration
	resultWait  time.Duration
	workerFiles repeated
	worker      runOptions
	demo        bool
}

func newServeCommand(log *settings.Log) *cobra.Command {
	var options serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the job center: console, JSON API and remote workers",
		Long: `Run the job center: console, JSON API and remote workers.

` + settings.AdminToken + ` is the bearer token of the API and /metrics, and
` + settings.WorkerToken + ` the access token of workers. Unset, each is generated
on the first start and shown once. SIGTERM or Ctrl-C stops the center cleanly.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			logger := log.To(cmd.ErrOrStderr())
			if options.demo {
				if !cmd.Flags().Changed("webhook") {
					options.webhook = "" // a variable names the real center's, which must not hear of the demo
				}
				return serveDemo(cmd.Context(), options, cmd.OutOrStdout(), logger)
			}
			return serve(cmd.Context(), options, cmd.OutOrStdout(), logger)
		},
	}
	flags := cmd.Flags()
	options.db.addTo(flags)
	flags.StringVar(&options.listen, "listen", "127.0.0.1:8080", "the `address` to listen on")
	flags.StringVar(&options.publicURL, "public-url", "", "the `URL` at which people reach the console, for links in alerts (default: where it listens)")
	options.tls.addTo(flags, "worker-ca", "workers")
	flags.Var(&options.proxies, "trusted-proxy", "believe X-Forwarded-For from these `addresses` or networks, such as 10.0.0.0/8; may be repeated")
	flags.StringVar(&options.webhook, "webhook", "", "also post final failures to this `URL`")
	settings.MarkSecret(flags, "webhook")
	settings.DurationVar(flags, &options.retention, "retention", jobs.DefaultRetention, "how long ended runs are kept, such as 90d or 12h")
	settings.DurationVar(flags, &options.workerWait, "worker-wait", center.DefaultWorkerWait, "how long a run waits for its app to have a live worker")
	settings.DurationVar(flags, &options.resultWait, "result-wait", center.DefaultResultWait, "how long a run with no timeout waits for a worker that has gone away")
	flags.Var(&options.workerFiles, "worker", "also run the commands and HTTP calls of this worker `file`; may be repeated")
	options.worker.addTo(flags, "beside the SQLite file")
	flags.BoolVar(&options.demo, "demo", false, "use a throw-away database, with workers and jobs to look at")
	log.AddTo(flags)
	settings.Share(flags)
	for _, other := range []string{"db", "tls-cert", "worker"} {
		cmd.MarkFlagsMutuallyExclusive("demo", other)
	}
	return cmd
}

// serve runs a center until ctx ends. Secrets go to out, never to the log.
func serve(ctx context.Context, options serveOptions, out io.Writer, logger *slog.Logger) error {
	var inside companion
	if len(options.workerFiles) > 0 {
		workers, err := openOwnWorkers(options, logger)
		if err != nil {
			return err
		}
		defer workers.Close()
		inside = workers
	}
	return runCenter(ctx, options, inside, out, logger)
}
