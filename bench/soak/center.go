package main

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/xxl"
)

const app = "soak"

func soakCenter(ctx context.Context, st *storage) error {
	token := rand.Text()
	runCenter := func(ctx context.Context, mux *http.ServeMux) error {
		return st.withScheduler(ctx, func(s *jobs.Scheduler) error {
			c, err := center.New(context.WithoutCancel(ctx), s, center.WithLogger(quiet), center.WithWorkerToken(token))
			if err != nil {
				return err
			}
			c.Mount(mux)
			return unlessDrained(c.Run(ctx))
		})
	}
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	defer server.Close()
	runWorker := func(ctx context.Context, name string) error {
		worker, err := xxl.NewWorker(xxl.Config{App: app, Token: token, Centers: []string{server.URL}, Dir: filepath.Join(st.workers, name), Logger: quiet})
		if err != nil {
			return err
		}
		worker.Handle(handler, func(ctx context.Context, _ xxl.Run) error { return work(ctx) })
		return worker.ListenAndServe(ctx, "127.0.0.1:0")
	}

	// The center that takes the results outlives the workers, so that they can report and leave.
	group, ctx := errgroup.WithContext(ctx)
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	group.Go(func() error { return runCenter(serving, mux) })
	group.Go(func() error {
		defer stopServing()
		rest, ctx := errgroup.WithContext(ctx)
		rest.Go(func() error { return manageJobs(ctx, st, app) })
		rest.Go(func() error { return sendRequests(ctx, st, app) })
		rest.Go(func() error { return runWorker(ctx, "steady") })
		rest.Go(func() error {
			return restart(ctx, func(ctx context.Context) error { return runWorker(ctx, "restarted") })
		})
		rest.Go(func() error {
			return restart(ctx, func(ctx context.Context) error { return runCenter(ctx, http.NewServeMux()) })
		})
		return rest.Wait()
	})
	return group.Wait()
}
