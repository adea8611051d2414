// Package worker runs the commands and HTTP calls of a worker file for a center.
//
// What runs comes only from that file. A center chooses a handler by name, and
// its parameters travel as data: in a variable, or as a request's body.
package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/cmd/punctual/internal/workerfile"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/jobs/xxl"
	"github.com/punctual/punctual/reload"
)

const pollEvery = 500 * time.Millisecond

// Worker serves the handlers of one worker file.
type Worker struct {
	app      string
	path     string
	logger   *slog.Logger
	schedule *facade.Schedule
	file     *reload.Watcher[workerfile.File]
	serving  atomic.Pointer[handlers]
}

// Open reads a worker file, and follows its changes until Close.
func Open(path string, logger *slog.Logger) (*Worker, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	w := &Worker{path: path, logger: logger, schedule: facade.New(facade.WithLogger(logger))}
	w.file, err = reload.Watch(w.schedule, path, pollEvery, w.parse, reload.WithMaxSize(workerfile.MaxSize))
	if err != nil {
		w.Close()
		return nil, inFlagNames(err)
	}
	w.file.OnChange(w.reloaded)
	return w, nil
}

func (w *Worker) parse(data []byte) (workerfile.File, error) {
	file, err := workerfile.Parse(data)
	switch {
	case err != nil:
	case w.app == "":
		w.app = file.App
	case w.app != file.App:
		err = fmt.Errorf("app has changed from %q to %q, which takes a restart", w.app, file.App)
	}
	return file, err
}

// App is the app that the file names.
func (w *Worker) App() string { return w.app }

// Close stops following the file.
func (w *Worker) Close() { _ = w.schedule.Shutdown(context.Background()) }

// Serve takes runs on listener until ctx ends, and then drains them. It supplies
// the config's App and Logger. It may be called again after it has returned.
func (w *Worker) Serve(ctx context.Context, config xxl.Config, listener net.Listener) error {
	defer listener.Close()
	config.App = w.app
	config.Logger = w.logger
	remote, err := xxl.NewWorker(config)
	if err != nil {
		return inFlagNames(err)
	}
	handlers := &handlers{remote: remote, file: w.file.Get, folder: filepath.Dir(w.path)}
	w.serving.Store(handlers)
	handlers.update()
	w.logger.Info("the worker has started", "app", w.app, "listen", listener.Addr().String(), "dir", config.Dir)
	err = inFlagNames(remote.Serve(ctx, listener))
	if err != nil && ctx.Err() != nil {
		// This is no failure of the program: it was asked to stop, and each run that
		// the stop canceled has been given a result.
		w.logger.Warn("the worker did not stop cleanly", "error", err)
		return nil
	}
	return err
}

func (w *Worker) reloaded(file workerfile.File) {
	if handlers := w.serving.Load(); handlers != nil {
		handlers.update()
	}
	w.logger.Info("reloaded the worker file", "file", w.path, "handlers", len(file.Handlers))
}

var flagNames = strings.NewReplacer(
	"xxl: ", "",
	"Config.Dir", "--worker-dir",
	"Config.Address", "--address",
	"Config.Centers", "--server",
	" (see reload.WithMaxSize)", "",
	"reload: ", "",
)

// inFlagNames replaces the Go names in an error with the flags that set them.
func inFlagNames(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(flagNames.Replace(err.Error()))
}
