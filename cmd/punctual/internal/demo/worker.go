package demo

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"time"

	"github.com/punctual/punctual/jobs/xxl"
)

var errFeedRetired = errors.New("fetch rates: 410 Gone: the legacy feed was retired")

func (d *Demo) runWorker(ctx context.Context, config xxl.Config) error {
	config.DrainTimeout = time.Millisecond
	config.Logger = slog.New(slog.DiscardHandler)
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
			return errFeedRetired
		}
		return pretend(ctx, run, 2, 200*time.Millisecond)
	})
	worker.Handle("remind", func(ctx context.Context, run xxl.Run) error {
		return pretend(ctx, run, 2, reminderTakes/2)
	})
	worker.Handle("statement", func(ctx context.Context, run xxl.Run) error {
		// A rerun has the planned time of the original.
		if _, triedBefore := d.statements.LoadOrStore(run.Planned.UnixMilli(), true); !triedBefore {
			return errors.New("the bank has not published the statement yet")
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
