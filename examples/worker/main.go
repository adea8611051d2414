// Worker is a Go worker for a Punctual or xxl-job center. Start "punctual serve",
// then run this with the worker token that it printed:
//
//	PUNCTUAL_WORKER_TOKEN=... go run ./examples/worker
//
// The app "billing" then appears in the console, with the handlers below.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/punctual/punctual/jobs/xxl"
)

func main() {
	centers := flag.String("centers", "http://127.0.0.1:8080", "the centers' addresses, separated by commas")
	listen := flag.String("listen", "127.0.0.1:9999", "the address to listen on")
	flag.Parse()
	if err := serve(strings.Split(*centers, ","), *listen); err != nil {
		log.Fatal(err)
	}
}

func serve(centers []string, listen string) error {
	worker, err := xxl.NewWorker(xxl.Config{
		App:     "billing",
		Token:   os.Getenv("PUNCTUAL_WORKER_TOKEN"),
		Centers: centers,
	})
	if err != nil {
		return err
	}
	worker.Handle("report", report)
	worker.Handle("invoices", invoices)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return worker.ListenAndServe(ctx, listen)
}

func report(_ context.Context, run xxl.Run) error {
	run.Log.Info("building the report", "region", run.Params, "planned", run.Planned)
	run.SetMessage("built the report for " + run.Params)
	return nil
}

// invoices takes its share of the customers when the job is sharded. It is slow
// enough to watch its log, or to cancel it.
func invoices(ctx context.Context, run xxl.Run) error {
	sent := 0
	for customer := run.Shard; customer < 20; customer += run.Shards {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(time.Second):
		}
		run.Log.Info("sent an invoice", "customer", customer)
		sent++
	}
	run.SetMessage(fmt.Sprintf("%d invoices", sent))
	return nil
}
