package xxl

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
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

// Handle registers a handler, before or after the start. As in package jobs, it
// replaces a handler of the same name, and panics on an empty name or a nil
// handler. Runs that were accepted keep the handler that they had.
func (w *Worker) Handle(name string, handler Handler) {
	w.mu.Lock()
	defer w.mu.Unlock()
	name = strings.TrimSpace(name)
	if name == "" || handler == nil {
		panic(fmt.Sprintf("xxl: handler %q is unnamed or nil", name))
	}
	w.handlers[name] = handler
}

// Remove takes a handler away. Runs that were accepted finish. Later ones are refused,
// so that the center can try another worker.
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

// handlerNames lists the handlers, for the console to suggest in a job's form.
func (w *Worker) handlerNames() []string {
	const most = 200
	w.mu.RLock()
	defer w.mu.RUnlock()
	names := slices.Sorted(maps.Keys(w.handlers))
	return names[:min(len(names), most)]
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
	// Let replies that are under way arrive. A center that gets a refusal can try
	// another worker, but after a broken connection it must wait for a result.
	closing, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if server.Shutdown(closing) != nil {
		_ = server.Close()
	}
	serving.Wait()
	return errors.Join(err, serveErr)
}

// Run registers a worker that the program serves at [Config.Address], and works until
// ctx ends. It then deregisters, refuses new runs, waits for accepted ones
// up to [Config.DrainTimeout] and delivers their results. Keep serving until it
// returns, so that the center can cancel those runs and read their logs.
//
// It returns nil after a clean stop, and an error if runs had to be canceled.
// Results that no center took are delivered after the next start. If a canceled
// handler does not return, Run does, but [Config.Dir] stays in use and the run
// stays open at the center until the handler or the process has ended.
func (w *Worker) Run(ctx context.Context) error {
	if w.config.Address == "" {
		return errors.New("xxl: a mounted worker needs Config.Address")
	}
	return w.run(ctx, w.config.Address, func() {})
}

// run is the worker's whole life. It calls ready as soon as ServeHTTP can answer.
func (w *Worker) run(ctx context.Context, address string, ready func()) error {
	if w.started.Swap(true) {
		return errors.New("xxl: the worker has already been started")
	}
	dir, lock, err := w.lockDir(address)
	if err != nil {
		return fmt.Errorf("xxl: %w", err)
	}
	logger := w.config.Logger
	journal, err := openJournal(filepath.Join(dir, "journal.jsonl"), logger)
	if err != nil {
		return errors.Join(fmt.Errorf("xxl: %w", err), lock.Close())
	}
	logs := newLogStore(filepath.Join(dir, "logs"), logger)
	runner := newRunner(context.WithoutCancel(ctx), journal, logs, w.config)
	w.runner.Store(runner)
	ready()

	centers := newCenters(w.config, address)
	var background sync.WaitGroup
	background.Go(func() { centers.deliver(journal, logs, runner.drained) })
	background.Go(func() { centers.stayRegistered(ctx, runner.drained) })
	background.Go(func() { logs.pruneHourly(ctx, w.config.LogRetention) })
	finish := func() {
		background.Wait()
		centers.close()
		w.runner.Store(nil)
		journal.close()
		_ = lock.Close() // the end of the process frees it too
	}

	<-ctx.Done()
	err = runner.drain(w.config.DrainTimeout)
	select {
	case <-runner.drained:
		finish()
	default:
		go finish() // when the last handler returns
	}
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
