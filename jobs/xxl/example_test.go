package xxl_test

import (
	"context"
	"errors"
	"log"
	"net/http"
	"os"
	"os/signal"
	"time"

	"github.com/punctual/punctual/jobs/xxl"
)

func ExampleWorker_ListenAndServe() {
	worker, err := xxl.NewWorker(xxl.Config{
		App:     "billing",
		Token:   os.Getenv("PUNCTUAL_WORKER_TOKEN"),
		Centers: []string{"http://127.0.0.1:8080"},
	})
	if err != nil {
		log.Fatal(err)
	}
	worker.Handle("report", func(ctx context.Context, run xxl.Run) error {
		run.Log.Info("building the report", "region", run.Params)
		run.SetMessage("12 rows")
		return nil
	})

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := worker.ListenAndServe(ctx, "127.0.0.1:9999"); err != nil {
		log.Print(err)
	}
}

func ExampleWorker_Run() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	worker, err := xxl.NewWorker(xxl.Config{
		App:     "billing",
		Token:   os.Getenv("PUNCTUAL_WORKER_TOKEN"),
		Centers: []string{"http://127.0.0.1:8080"},
		Address: "http://127.0.0.1:8000/jobs/",
	})
	if err != nil {
		log.Fatal(err)
	}
	http.Handle("/jobs/", worker)
	go func() { log.Fatal(http.ListenAndServe("127.0.0.1:8000", nil)) }()
	if err := worker.Run(ctx); err != nil {
		log.Print(err)
	}
}

var errRateLimited = errors.New("too many mails")

func sendReminder(context.Context, int, int64) error { return nil }

func ExampleHandleJSON() {
	type Reminder struct{ User int }

	worker, err := xxl.NewWorker(xxl.Config{App: "shop", Token: os.Getenv("PUNCTUAL_WORKER_TOKEN"), Centers: []string{"http://127.0.0.1:8080"}})
	if err != nil {
		log.Fatal(err)
	}
	xxl.HandleJSON(worker, "remind", func(ctx context.Context, run xxl.Run, r Reminder) error {
		// RunID stays the same over retries, so the mail service can drop a repeat.
		err := sendReminder(ctx, r.User, run.RunID)
		if errors.Is(err, errRateLimited) {
			return xxl.Postpone(10 * time.Minute)
		}
		return err
	})
}
