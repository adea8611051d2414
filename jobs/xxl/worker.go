package xxl

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
)

// Worker runs named handlers for a center. It runs once: after a stop, make a
// new one.
type Worker struct {
	config Config

	mu       sync.RWMutex
	handlers map[string]Handler

	started atomic.Bool
	runner  atomic.Pointer[runner] // nil unless running
}

// NewWorker checks config and returns a worker that has not started.
func NewWorker(config Config) (*Worker, error) {
	config, err := config.clean()
	if err != nil {
		return nil, fmt.Errorf("xxl: %w", err)
	}
	return &Worker{config: config, handlers: map[string]Handler{}}, nil
}

// Handle registers a handler, before or after the start. Like
// [http.ServeMux.Handle], it panics on an empty or repeated name or a nil
// handler.
func (w *Worker) Handle(name string, handler Handler) {
	w.mu.Lock()
	defer w.mu.Unlock()
	name = strings.TrimSpace(name)
	if name == "" || handler == nil || w.handlers[name] != nil {
		panic(fmt.Sprintf("xxl: handler %q is unnamed, nil or already registered", name))
	}
	w.handlers[name] = handler
}

// Remove withdraws a handler. Runs that were accepted finish, and later ones are
// refused, so that the center can try another worker.
func (w *Worker) Remove(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.handlers, strings.TrimSpace(name))
}

func (w *Worker) handler(name string) Handler {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return w.handlers[strings.TrimSpace(name)]
}

// ListenAndServe is [Worker.Serve] on a TCP address. An empty one means
// 127.0.0.1:9999.
func (w *Worker) ListenAndServe(ctx context.Context, listen string) error {
	if listen == "" {
		listen = "127.0.0.1:9999"
	}
	listener, err := net.Listen("tcp", listen)
	if err != nil {
		return fmt.Errorf("xxl: %w", err)
	}
	return w.Serve(ctx, listener)
}

// Serve is [Worker.Run] with a server of its own on listener, which it closes.
func (w *Worker) Serve(ctx context.Context, listener net.Listener) error {
	defer listener.Close()
	address, err := w.config.advertised(listener.Addr())
	if err != nil {
		return fmt.Errorf("xxl: %w", err)
	}
	if w.config.TLS != nil {
		listener = tls.NewListener(listener, w.config.TLS)
	}
	server := &http.Server{
		Handler:           w,
		ReadHeaderTimeout: 10 * time.Second,
		WriteTimeout:      time.Minute,
		IdleTimeout:       90 * time.Second,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(w.config.Logger.Handler(), slog.LevelWarn),
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var serving sync.WaitGroup
	var serveErr error
	err = w.run(ctx, address, func() {
		serving.Go(func() {
			defer stop()
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				serveErr = fmt.Errorf("xxl: %w", err)
			}
		})
	})
	// A refusal that is on its way lets the center try another worker.
	closing, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if server.Shutdown(closing) != nil {
		_ = server.Close()
	}
	serving.Wait()
	return errors.Join(err, serveErr)
}

// Run keeps a worker that is mounted at [Config.Address] registered, until ctx
// ends. It then withdraws the worker, refuses new runs, waits for accepted ones
// up to [Config.DrainTimeout] and delivers their results. Keep serving until it
// returns, or the center will take those runs for lost.
//
// It returns nil after a clean stop, and an error if runs had to be canceled.
// Results that no center took are delivered after the next start.
func (w *Worker) Run(ctx context.Context) error {
	if w.config.Address == "" {
		return errors.New("xxl: a mounted worker needs Config.Address")
	}
	return w.run(ctx, w.config.Address, func() {})
}

// run calls ready once requests can be answered.
func (w *Worker) run(ctx context.Context, address string, ready func()) error {
	if w.started.Swap(true) {
		return errors.New("xxl: the worker has already been started")
	}
	dir, lock, err := w.lockDir(address)
	if err != nil {
		return fmt.Errorf("xxl: %w", err)
	}
	defer lock.Close()
	logger := w.config.Logger
	journal, err := openJournal(filepath.Join(dir, "journal.jsonl"), logger)
	if err != nil {
		return fmt.Errorf("xxl: %w", err)
	}
	defer journal.close()
	logs := newLogStore(filepath.Join(dir, "logs"), logger)
	runner := newRunner(context.WithoutCancel(ctx), journal, logs, logger)
	w.runner.Store(runner)
	defer w.runner.Store(nil)
	ready()

	centers := newCenters(w.config, address)
	defer centers.close()
	var background sync.WaitGroup
	drained := make(chan struct{})
	background.Go(func() { centers.deliver(journal, drained) })
	background.Go(func() { centers.stayRegistered(ctx) })
	background.Go(func() { logs.pruneHourly(ctx, w.config.LogRetention) })

	<-ctx.Done()
	err = runner.drain(w.config.DrainTimeout)
	close(drained)
	background.Wait()
	return err
}

func (w *Worker) lockDir(address string) (string, *flock.Flock, error) {
	dir, err := w.config.dirFor(address)
	if err != nil {
		return "", nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = fmt.Errorf("another worker is using %s; give each its own Config.Dir", dir)
	}
	return dir, lock, err
}
