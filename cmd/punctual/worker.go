package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/punctual/punctual/cmd/punctual/internal/settings"
	"github.com/punctual/punctual/cmd/punctual/internal/worker"
	"github.com/punctual/punctual/jobs/xxl"
)

// runOptions are the flags that "punctual worker" and "punctual serve --worker" share.
type runOptions struct {
	dir                 string
	drain, logRetention time.Duration
}

func (o *runOptions) addTo(flags *pflag.FlagSet, defaultDir string) {
	flags.StringVar(&o.dir, "worker-dir", "", "the `folder` for the worker's results and its runs' logs (default: "+defaultDir+")")
	settings.DurationVar(flags, &o.drain, "drain", 30*time.Second, "how long a stop waits for commands before it ends them")
	settings.DurationVar(flags, &o.logRetention, "log-retention", 30*24*time.Hour, "how long the runs' logs are kept")
}

func (o runOptions) config() xxl.Config {
	return xxl.Config{Dir: o.dir, DrainTimeout: o.drain, LogRetention: o.logRetention}
}

// repeated is a flag that may be given several times. Unlike pflag's StringArray,
// it takes an empty value as none, so that --worker "$UNSET" leaves the flag unset.
type repeated []string

func (r *repeated) Set(value string) error {
	if value != "" && !slices.Contains(*r, value) {
		*r = append(*r, value)
	}
	return nil
}

func (r *repeated) String() string { return strings.Join(*r, ",") }
func (*repeated) Type() string     { return "string" }

type workerOptions struct {
	runOptions
	files, servers  repeated
	listen, address string
	tls             tlsOptions
	check           bool
}

func newWorkerCommand(log *settings.Log) *cobra.Command {
	var options workerOptions
	cmd := &cobra.Command{
		Use:   "worker --config FILE",
		Short: "Run the commands and HTTP calls of a file for a center",
		Long: `Run the commands and HTTP calls of a file for a center.

` + settings.WorkerToken + ` holds the worker's token. The file is read again when
it changes. SIGTERM or Ctrl-C lets running commands finish, for up to --drain.`,
		Example: `  # worker.yaml
  app: ops
  handlers:
    dump: {command: "pg_dump shop > /backups/shop.sql"}
    warm: {http: {url: "https://shop.example/warm", method: POST}}

  punctual worker --config worker.yaml --server https://jobs.example.com`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case len(options.files) == 0:
				return errors.New("name the worker's file with --config")
			case len(options.files) > 1:
				return errors.New("a worker has one --config: start a worker for each file")
			}
			logger := log.To(cmd.ErrOrStderr())
			file, err := worker.Open(options.files[0], logger)
			if err != nil {
				return err
			}
			defer file.Close()
			if options.check {
				return file.Check(cmd.OutOrStdout())
			}
			return options.serve(cmd.Context(), file, logger)
		},
	}
	flags := cmd.Flags()
	flags.Var(&options.files, "config", "the worker's `file`")
	flags.Var(&options.servers, "server", "the center's `URL`, or those of a cluster with commas between (default: "+settings.DefaultServer+")")
	flags.StringVar(&options.listen, "listen", "", "the `address` to listen on (default: a free port, on loopback if the center is)")
	flags.StringVar(&options.address, "address", "", "the `URL` at which centers reach this worker (default: where it listens)")
	options.tls.addTo(flags, "server-ca", "centers")
	options.addTo(flags, "one in the user's cache")
	log.AddTo(flags)
	settings.Share(flags)
	flags.BoolVar(&options.check, "check", false, "list the file's handlers, check that they could run here, and exit")
	return cmd
}

func (o workerOptions) serve(ctx context.Context, file *worker.Worker, logger *slog.Logger) (err error) {
	config := o.config()
	config.Address = o.address
	config.Centers = strings.Fields(strings.ReplaceAll(cmp.Or(o.servers.String(), settings.DefaultServer), ",", " "))
	if config.Token, err = settings.RequiredToken(settings.WorkerToken, "the center's worker token"); err != nil {
		return err
	}
	if config.TLS, err = o.tls.serverConfig(); err != nil {
		return err
	}
	transport, err := o.tls.transport()
	if err != nil {
		return err
	}
	defer transport.CloseIdleConnections()
	config.Transport = transport
	if config.Dir == "" {
		inCache, err := worker.Dirs("", []*worker.Worker{file})
		if err != nil {
			return err
		}
		config.Dir = inCache[0]
	}

	var listener net.Listener
	switch {
	case o.listen != "":
		listener, err = listenOn(o.listen)
	case o.address != "":
		err = errors.New("--address needs --listen, so that its port leads to this worker")
	default:
		listener, err = worker.ListenFor(config.Centers, config.Dir)
	}
	if err != nil {
		return err
	}
	o.tls.warnIfClear(listener, logger)
	return file.Serve(ctx, config, listener)
}
