package alert_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/alert"
	"github.com/punctual/punctual/jobs/sqlstore"
)

func Example() {
	var running sync.WaitGroup
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var body struct{ Event, Job, Owner string }
		check(json.NewDecoder(r.Body).Decode(&body))
		fmt.Println(body.Event, body.Job, body.Owner)
		stop()
	}))
	defer receiver.Close()
	folder, err := os.MkdirTemp("", "alert")
	check(err)
	defer os.RemoveAll(folder)
	store, err := sqlstore.Open(ctx, filepath.Join(folder, "jobs.db"))
	check(err)
	defer store.Close()
	s := jobs.NewScheduler(store, jobs.WithLogger(slog.New(slog.DiscardHandler)))
	s.Handle("report", func(context.Context, jobs.Run) error { return errors.New("no rows") })

	alerts, err := alert.New(ctx, s, alert.Config{ConsoleURL: "https://jobs.example.com"})
	check(err)
	check(alerts.PutChannel(ctx, alert.Channel{Name: "on-call", Kind: alert.Webhook, URL: receiver.URL, Default: true}))
	check(s.Put(ctx, jobs.Job{Name: "nightly", Handler: "report", Owner: "Ann", Triggers: []jobs.Trigger{jobs.At(time.Now())}}))
	running.Go(func() { alerts.Run(ctx) })
	check(s.Run(ctx))

	running.Wait()
	// Output: run.failed nightly Ann
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
