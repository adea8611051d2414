package node

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/jobs/internal/book"
)

// Config is how a node works. The options of package jobs explain the fields.
type Config struct {
	Workers      int
	Lease        time.Duration
	DrainTimeout time.Duration
	Retention    time.Duration
	RetainedRuns int
}

// Handler runs one attempt.
type Handler = func(ctx context.Context, a *Attempt) error

// A Host holds a scheduler's handlers and, during Run, its node.
type Host struct {
	*book.Book
	Config

	node         atomic.Pointer[node] // during Run
	placer       atomic.Pointer[Placer]
	ran          atomic.Bool
	releaseClock func()
	started      chan struct{}
	startErr     error // set before started is closed

	rateWaits rateWaits

	mu       sync.Mutex // guards handlers
	handlers map[string]Handler
}

// NewHost returns a host with no handlers, and sets the book's Announce and CommitArrivals.
func NewHost(b *book.Book, config Config) *Host {
	h := &Host{Book: b, Config: config, handlers: map[string]Handler{}, started: make(chan struct{})}
	h.Lease = h.paced(h.Lease)
	b.Announce, b.CommitArrivals = h.announce, h.commitArrivals
	h.releaseClock = h.holdFakeClock()
	return h
}

// Register makes the node take the jobs of a queue.
func (h *Host) Register(queue string, handler Handler) {
	h.mu.Lock()
	h.handlers[queue] = handler
	h.mu.Unlock()
	if n := h.node.Load(); n != nil {
		n.claims.now()
	}
}

func (h *Host) handler(queue string) Handler {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.handlers[queue]
}

func (h *Host) queues() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Sorted(maps.Keys(h.handlers))
}

// Run is a node until ctx ends and the handlers have returned.
func (h *Host) Run(ctx context.Context) error {
	if h.ran.Swap(true) {
		return errors.New("jobs: Run was called before: make a new Scheduler")
	}
	n, err := startNode(h, ctx.Done())
	h.startErr = err
	close(h.started)
	h.releaseClock()
	if err != nil {
		return err
	}
	<-ctx.Done()
	return n.stop()
}

// WaitStarted returns once Run has started, or has failed to.
func (h *Host) WaitStarted(ctx context.Context) error {
	select {
	case <-h.started:
		return h.startErr
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Now is the clock's time, corrected to the database's during Run.
func (h *Host) Now() time.Time {
	if n := h.node.Load(); n != nil {
		return n.storeTime()
	}
	return h.Clock.Now().UTC()
}
