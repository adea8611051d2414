// Package demo fills a center with workers and jobs to look at.
package demo

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/xxl"
)

// Demo works beside one center. Everything that it starts listens on loopback.
type Demo struct {
	dir        string
	receiver   *http.Server
	scheduler  *jobs.Scheduler
	workers    []xxl.Config
	statements sync.Map // the planned times for which fetch-statement has failed once
}

// New returns a demo whose workers keep their files in dir.
// The alerts that it receives go to logger.
func New(dir string, logger *slog.Logger) (*Demo, error) {
	receiver, err := startReceiver(logger)
	return &Demo{dir: dir, receiver: receiver}, err
}

// Close stops receiving alerts.
func (d *Demo) Close() { _ = d.receiver.Close() }

// databaseFile is the name of the center's database, which serve keeps in the demo's folder.
const databaseFile = "demo.db"

// Prepare stores the demo's history, apps, channels, calendars, jobs and requests.
func (d *Demo) Prepare(ctx context.Context, scheduler *jobs.Scheduler, remote *center.Center) error {
	if err := makeHistory(ctx, filepath.Join(d.dir, databaseFile)); err != nil {
		return err
	}
	for app, count := range map[string]int{"billing": 2, "search": 3} {
		token, err := remote.RotateToken(ctx, app)
		if err != nil {
			return err
		}
		for i := range count {
			d.workers = append(d.workers, xxl.Config{App: app, Token: token, Dir: filepath.Join(d.dir, fmt.Sprint(app, i))})
		}
	}
	for _, channel := range channels("http://" + d.receiver.Addr) {
		if err := remote.Alerts().PutChannel(ctx, channel); err != nil {
			return err
		}
	}
	d.scheduler = scheduler
	now := scheduler.Now()
	if _, err := scheduler.Apply(ctx, jobs.PutOptions{Calendars: calendars}, allJobs(now)...); err != nil {
		return err
	}
	return scheduler.Enqueue(ctx, laterReminders(now)...)
}

// Run keeps the workers going for the center at url, until ctx ends.
func (d *Demo) Run(ctx context.Context, url string) error {
	running, ctx := errgroup.WithContext(ctx)
	for _, config := range d.workers {
		config.Centers = []string{url}
		running.Go(func() error { return d.runWorker(ctx, config) })
	}
	sendReminders(ctx, d.scheduler)
	return running.Wait()
}
