package center_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/sqlstore"
	"github.com/punctual/punctual/jobs/xxl"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A center and a worker, here in one process.
func Example() {
	ctx, stop := context.WithCancel(context.Background())
	dir, err := os.MkdirTemp("", "center")
	check(err)
	defer os.RemoveAll(dir)
	store, err := sqlstore.Open(ctx, filepath.Join(dir, "jobs.db"))
	check(err)
	defer store.Close()

	scheduler := jobs.NewScheduler(store)
	remote, err := center.New(ctx, scheduler)
	check(err)
	mux := http.NewServeMux()
	remote.Mount(mux)
	server := httptest.NewServer(mux)
	defer server.Close()

	token, err := remote.RotateToken(ctx, "billing")
	check(err)
	worker, err := xxl.NewWorker(xxl.Config{
		App: "billing", Token: token, Centers: []string{server.URL}, Dir: dir, Logger: slog.New(slog.DiscardHandler),
	})
	check(err)
	worker.Handle("report", func(_ context.Context, run xxl.Run) error {
		run.SetMessage("12 rows for " + run.Params)
		return nil
	})

	scheduler.OnEnd(func(run jobs.Run) {
		fmt.Println(run.Job, run.State, run.Message)
		stop()
	})
	check(scheduler.Put(ctx, jobs.Job{Name: "nightly", App: "billing", Handler: "report", Params: "eu"}))
	_, err = scheduler.RunNow(ctx, "nightly")
	check(err)

	var running sync.WaitGroup
	running.Go(func() { check(worker.ListenAndServe(ctx, "127.0.0.1:0")) })
	running.Go(func() { check(remote.Run(ctx)) })
	running.Wait()
	// Output: nightly succeeded 12 rows for eu
}
