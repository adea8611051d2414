package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/punctual/punctual/cmd/punctual/internal/worker"
	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/xxl"
)

// ownWorker is the [companion] of serve --worker.
type ownWorker struct {
	file   *worker.Worker
	config xxl.Config
	center *center.Center
}

func newOwnWorker(file *worker.Worker, options serveOptions) (_ *ownWorker, err error) {
	w := &ownWorker{file: file, config: options.worker.config()}
	w.config.ErrorHandler = func(errorhandling.Failure) {} // the center logs it, to the same place
	switch {
	case w.config.Dir != "":
	case options.db.isFile():
		w.config.Dir = options.db.source() + ".worker"
	default:
		w.config.Dir, err = file.DefaultDir()
	}
	return w, err
}

// Prepare refuses to join centers on other machines. They could not reach a
// worker on this one's loopback, to send it runs or to show their logs.
func (w *ownWorker) Prepare(ctx context.Context, scheduler *jobs.Scheduler, remote *center.Center) error {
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

// Run starts the worker again whenever an administrator gives its app a new token.
func (w *ownWorker) Run(ctx context.Context, url string) error {
	config := w.config
	config.Centers = []string{url}
	for ctx.Err() == nil {
		listener, err := worker.ListenFor(config.Centers, config.Dir)
		if err != nil {
			return err
		}
		config.Token = w.center.WorkerToken(w.file.App())
		valid, stop := context.WithCancel(ctx)
		go w.stopOnNewToken(valid, config.Token, stop)
		err = w.file.Serve(valid, config, listener)
		stop()
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *ownWorker) stopOnNewToken(ctx context.Context, token string, stop func()) {
	defer stop()
	for w.center.WorkerToken(w.file.App()) == token {
		select {
		case <-ctx.Done():
			return
		case <-time.After(500 * time.Millisecond):
		}
	}
}
