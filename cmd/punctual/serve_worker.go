package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/punctual/punctual/cmd/punctual/internal/worker"
	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/xxl"
)

// ownWorkers is the [companion] of serve --worker: a worker for each file that is named.
type ownWorkers struct {
	files  []*worker.Worker
	dir    string // holds the workers' folders; if empty, they are in the user's cache
	config xxl.Config
	center *center.Center
}

// openOwnWorkers reads the files of --worker. The caller must close the result.
func openOwnWorkers(options serveOptions, logger *slog.Logger) (*ownWorkers, error) {
	w := &ownWorkers{dir: options.worker.dir, config: options.worker.config()}
	// The center already logs each failed attempt, and shares its log with these workers.
	w.config.ErrorHandler = func(errorhandling.Failure) {}
	if w.dir == "" && options.db.isFile() {
		w.dir = options.db.source() + ".worker"
	}
	for _, path := range options.workerFiles {
		file, err := worker.Open(path, logger.With("from", "worker"))
		if err != nil {
			w.Close()
			return nil, err
		}
		w.files = append(w.files, file)
	}
	return w, nil
}

// Close stops following the files.
func (w *ownWorkers) Close() {
	for _, file := range w.files {
		file.Close()
	}
}

// Prepare refuses to join centers on other machines. These workers listen on
// loopback, so such a center could neither send them runs nor show their logs.
func (w *ownWorkers) Prepare(ctx context.Context, scheduler *jobs.Scheduler, remote *center.Center) error {
	w.center = remote
	host, _ := os.Hostname()
	nodes, err := scheduler.Nodes(ctx)
	for _, node := range nodes {
		if node.Remote && !strings.HasPrefix(node.Name, host+":") {
			return fmt.Errorf(`--worker is for one machine, but the center %s uses this database too: run "punctual worker" instead`, node.Name)
		}
	}
	return err
}

// Run serves every file until ctx ends. If one worker fails, all stop.
func (w *ownWorkers) Run(ctx context.Context, url string) error {
	dirs, err := worker.Dirs(w.dir, w.files)
	if err != nil {
		return err
	}
	workers, ctx := errgroup.WithContext(ctx)
	for i, file := range w.files {
		config := w.config
		config.Centers = []string{url}
		config.Dir = dirs[i]
		workers.Go(func() error { return w.serve(ctx, file, config) })
	}
	return workers.Wait()
}

// serve runs one worker, and starts it again whenever an administrator gives its
// app a new token.
func (w *ownWorkers) serve(ctx context.Context, file *worker.Worker, config xxl.Config) error {
	for ctx.Err() == nil {
		listener, err := worker.ListenFor(config.Centers, config.Dir)
		if err != nil {
			return err
		}
		config.Token = w.center.WorkerToken(file.App())
		valid, stop := context.WithCancel(ctx)
		go w.stopOnNewToken(valid, file.App(), config.Token, stop)
		err = file.Serve(valid, config, listener)
		stop()
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *ownWorkers) stopOnNewToken(ctx context.Context, app, token string, stop func()) {
	defer stop()
	for w.center.WorkerToken(app) == token {
		select {
		case <-ctx.Done():
			return
		case <-time.After(500 * time.Millisecond):
		}
	}
}
