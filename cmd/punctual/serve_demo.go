package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/xxl"
)

// serveDemo is serve on a throw-away database, with workers and jobs of its own.
func serveDemo(ctx context.Context, options serveOptions, out, errOut io.Writer) error {
	dir, err := os.MkdirTemp("", "punctual-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	// The center outlives its workers, so that they can report and leave.
	working, stopWorkers := context.WithCancel(ctx)
	serving, stopCenter := context.WithCancel(context.WithoutCancel(ctx))
	defer stopCenter()
	var running errgroup.Group

	options.db = filepath.Join(dir, "demo.db")
	options.beforeRun = func(scheduler *jobs.Scheduler, remote *center.Center, url string) error {
		workers, working := errgroup.WithContext(working)
		defer running.Go(func() error {
			defer stopCenter()
			<-working.Done()
			return workers.Wait()
		})
		for app, count := range map[string]int{"billing": 2, "search": 3} {
			token, err := remote.RotateToken(ctx, app)
			if err != nil {
				return err
			}
			for i := range count {
				config := xxl.Config{App: app, Token: token, Centers: []string{url}, Dir: filepath.Join(dir, fmt.Sprint(app, i))}
				workers.Go(func() error { return runDemoWorker(working, config) })
			}
		}
		_, _ = fmt.Fprintln(out, "This is a demo: its database is deleted when it stops.")
		return scheduler.Put(ctx, demoJobs(scheduler.Now())...)
	}
	err = serve(serving, options, out, errOut)
	stopWorkers()
	return errors.Join(err, running.Wait())
}

func demoJobs(now time.Time) []jobs.Job {
	// Each job starts as soon as the workers have had time to register.
	every := func(d time.Duration) []jobs.Trigger {
		return []jobs.Trigger{{Every: jobs.Duration(d), StartAt: now.Add(2*time.Second + rand.N(2*time.Second)).Truncate(time.Millisecond)}}
	}
	return []jobs.Job{
		{
			Name: "charge-subscriptions", App: "billing", Group: "payments", Handler: "charge", Params: `{"batch": 200}`,
			Description: "Now and then the gateway is busy, and a second attempt gets through.",
			Triggers:    every(10 * time.Second), Attempts: 3, Children: []string{"send-receipts"},
		},
		{Name: "send-receipts", App: "billing", Group: "payments", Handler: "process", Description: "Starts when charge-subscriptions has succeeded."},
		{
			Name: "sync-exchange-rates", App: "billing", Handler: "rates", Params: "source=legacy",
			Description: "Fails until you change its parameters to source=current.",
			Triggers:    every(45 * time.Second), Attempts: 2,
		},
		{
			Name: "export-ledger", App: "billing", Handler: "export", Params: "format=csv",
			Description: "Takes a minute: watch its log, or cancel it.",
			Triggers:    []jobs.Trigger{jobs.FixedDelay(5 * time.Second)}, Timeout: jobs.Duration(5 * time.Minute),
		},
		{
			Name: "monthly-invoices", App: "billing", Handler: "export", Params: "format=pdf", Paused: true,
			Triggers: []jobs.Trigger{jobs.Cron("0 6 1 * *").In("Europe/Berlin")},
		},
		{Name: "每日对账", App: "billing", Handler: "process", Description: "核对前一天的订单与流水。", Triggers: []jobs.Trigger{jobs.Cron("0 30 2 * * ?").In("Asia/Shanghai")}},
		{
			Name: "rebuild-index", App: "search", Handler: "process", Routing: jobs.RouteBroadcast,
			Description: "Each worker takes one shard.", Triggers: every(20 * time.Second),
		},
		{Name: "warm-cache", App: "search", Handler: "process", Triggers: []jobs.Trigger{jobs.Cron("*/5 * * * * *")}},
		{Name: "refresh-synonyms", App: "search", Handler: "process", Triggers: []jobs.Trigger{jobs.Cron("*/5 * * * *")}},
	}
}

func runDemoWorker(ctx context.Context, config xxl.Config) error {
	config.DrainTimeout, config.Logger = time.Millisecond, slog.New(slog.DiscardHandler)
	worker, err := xxl.NewWorker(config)
	if err != nil {
		return err
	}
	worker.Handle("process", func(ctx context.Context, run xxl.Run) error {
		return pretend(ctx, run, 3, 150*time.Millisecond)
	})
	worker.Handle("export", func(ctx context.Context, run xxl.Run) error {
		return pretend(ctx, run, 60, time.Second)
	})
	worker.Handle("charge", func(ctx context.Context, run xxl.Run) error {
		if rand.N(4) == 0 {
			return errors.New("payment gateway: 503 Service Unavailable")
		}
		return pretend(ctx, run, 5, 400*time.Millisecond)
	})
	worker.Handle("rates", func(ctx context.Context, run xxl.Run) error {
		run.Log.Info("fetching rates", "params", run.Params)
		if run.Params == "source=legacy" {
			run.Log.Warn("the provider refused the request", "status", 410, "hint", "use source=current")
			return errors.New("fetch rates: 410 Gone: the legacy feed was retired")
		}
		return pretend(ctx, run, 2, 200*time.Millisecond)
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	if err := worker.Serve(ctx, listener); ctx.Err() == nil {
		return err
	}
	return nil // cutting the demo's runs short is no failure
}

// pretend logs its way through some batches, of about the given length each.
func pretend(ctx context.Context, run xxl.Run, batches int, each time.Duration) error {
	rows := 0
	for batch := 1; batch <= batches; batch++ {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(each/2 + rand.N(each)):
		}
		rows += 20 + rand.N(200)
		run.Log.Info("batch done", "batch", batch, "of", batches, "rows", rows)
	}
	run.SetMessage(fmt.Sprintf("%d rows", rows))
	return nil
}
