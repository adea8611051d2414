package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/sqlstore"
	"github.com/punctual/punctual/jobs/xxl"
)

const app, handler = "bench", "count"

// cluster is a center and its workers.
type cluster struct {
	store     *sqlstore.Store
	scheduler *jobs.Scheduler
	center    *center.Center
	server    *httptest.Server
	running   errgroup.Group
}

// newCluster starts the workers, which stop when ctx ends.
func newCluster(ctx context.Context, target, dir string, l load, work xxl.Handler) (*cluster, error) {
	store, err := sqlstore.Open(ctx, target)
	if err != nil {
		return nil, err
	}
	c := &cluster{store: store, scheduler: jobs.NewScheduler(store)}
	if c.center, err = center.New(ctx, c.scheduler); err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	c.center.Mount(mux)
	c.server = httptest.NewServer(mux)
	for i := range 2 {
		if l.java {
			e := &executor{center: c.server.URL, token: c.center.GeneratedToken(), work: work, results: make(chan result, l.total())}
			c.running.Go(func() error { return e.serve(ctx) })
			continue
		}
		worker, err := xxl.NewWorker(xxl.Config{
			App: app, Token: c.center.GeneratedToken(), Centers: []string{c.server.URL}, Dir: filepath.Join(dir, fmt.Sprint(i)),
			Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
		})
		if err != nil {
			return nil, err
		}
		worker.Handle(handler, work)
		c.running.Go(func() error { return worker.ListenAndServe(ctx, "127.0.0.1:0") })
	}
	return c, nil
}

func (c *cluster) start(ctx context.Context) {
	c.running.Go(func() error { return c.center.Run(ctx) })
}

func (c *cluster) close() error {
	err := c.running.Wait()
	c.server.Close()
	return errors.Join(err, c.store.Close())
}
