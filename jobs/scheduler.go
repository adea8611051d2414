package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// Store is a database from sqlstore.Open.
type Store interface{ storage.DB }

// Handler is the body of a job. It should return soon after ctx ends;
// [context.Cause] says why that was.
type Handler = func(ctx context.Context, run Run) error

// Scheduler manages the jobs of a store and, during [Scheduler.Run], is a node
// that runs them. Its other methods work with or without Run, from any goroutine
// and from inside a handler.
type Scheduler struct {
	store        Store
	clock        clockwork.Clock
	simulated    bool // whether clock is a fake
	logger       *slog.Logger
	onError      errorhandling.Handler
	listeners    []facade.Listener
	middleware   []facade.Middleware
	around       facade.Middleware // the middleware, chained; nil if there is none
	nodeName     string
	workers      int
	lease        time.Duration
	drainTimeout time.Duration
	retention    time.Duration
	retainedRuns int

	definitions  *lru.Cache[definitionKey, *definition]
	batcher      batcher
	node         atomic.Pointer[node] // during Run
	ran          atomic.Bool
	releaseClock func()
	started      chan struct{}
	startErr     error // set before started is closed

	mu       sync.Mutex // guards the rest
	handlers map[string]Handler
	hooks    []func(Run)
}

const cachedDefinitions = 20_000

// NewScheduler returns a scheduler on store. It starts nothing.
func NewScheduler(store Store, opts ...Option) *Scheduler {
	if store == nil {
		panic("jobs: NewScheduler with a nil store")
	}
	s := &Scheduler{store: store, handlers: map[string]Handler{}, started: make(chan struct{})}
	for _, opt := range opts {
		if opt != nil {
			opt(s)
		}
	}
	if s.clock == nil {
		s.clock = clockwork.NewRealClock()
	}
	if len(s.middleware) > 0 {
		s.around = facade.Chain(s.middleware...)
	}
	_, s.simulated = s.clock.(interface{ Advance(time.Duration) })
	host, _ := os.Hostname()
	s.nodeName = cmp.Or(s.nodeName, fmt.Sprintf("%s:%d", clip(host, MaxName), os.Getpid()))
	s.logger = cmp.Or(s.logger, slog.Default())
	s.workers, s.lease = cmp.Or(s.workers, DefaultWorkers), cmp.Or(s.lease, DefaultLease)
	s.retention, s.retainedRuns = cmp.Or(s.retention, DefaultRetention), cmp.Or(s.retainedRuns, DefaultRetainedRuns)
	s.definitions, _ = lru.New[definitionKey, *definition](cachedDefinitions) // the size is valid
	s.releaseClock = s.holdFakeClock()
	return s
}

// Handle makes this node take the jobs that name the handler and have no App.
// Jobs for which no node has a handler wait. It may be called during Run, and
// replaces a handler of the same name. It panics on a bad name or a nil handler.
func (s *Scheduler) Handle(name string, handler Handler) {
	name = strings.TrimSpace(name)
	if fault := cmp.Or(checkName("name", name), needs(handler == nil, "handler", "a function")); fault != nil {
		panic("jobs: Handle: " + fault.Error())
	}
	s.register(name, handler)
}

func (s *Scheduler) register(queue string, handler Handler) {
	s.mu.Lock()
	s.handlers[queue] = handler
	s.mu.Unlock()
	if n := s.node.Load(); n != nil {
		n.claims.now()
	}
}

func (s *Scheduler) handler(queue string) Handler {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.handlers[queue]
}

func (s *Scheduler) queues() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.handlers))
}

// Run makes the scheduler a node until ctx ends. It then takes no more work,
// waits for its handlers, whose contexts stay intact, stores their outcomes and
// returns nil. It fails if it cannot reach the store at first; later trouble is
// logged and outlasted. A scheduler runs once.
func (s *Scheduler) Run(ctx context.Context) error {
	if s.ran.Swap(true) {
		return errors.New("jobs: Run was called before: make a new Scheduler")
	}
	n, err := startNode(s, ctx.Done())
	s.startErr = err
	close(s.started)
	s.releaseClock()
	if err != nil {
		return err
	}
	<-ctx.Done()
	return n.stop()
}

// WaitStarted returns once Run has started, or with the error that kept it from
// starting.
func (s *Scheduler) WaitStarted(ctx context.Context) error {
	select {
	case <-s.started:
		return s.startErr
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Now is the time on the scheduler's clock. During Run on PostgreSQL, it is
// corrected to the database's.
func (s *Scheduler) Now() time.Time {
	if n := s.node.Load(); n != nil {
		return n.storeTime()
	}
	return s.clock.Now().UTC()
}

// nowIn is the time that says what is due.
func (s *Scheduler) nowIn(r storage.Reader) time.Time {
	if s.followsServer() {
		return r.Now()
	}
	return s.clock.Now().UTC()
}

func (s *Scheduler) followsServer() bool { return s.store.IsServer() && !s.simulated }

// Ping reports whether the store answers.
func (s *Scheduler) Ping(ctx context.Context) error {
	return s.store.Read(ctx, func(r storage.Reader) error { r.Nodes(); return nil })
}

// read returns the zero value with any error.
func read[T any](ctx context.Context, s *Scheduler, query func(storage.Reader) (T, error)) (result T, err error) {
	err = s.store.Read(ctx, func(r storage.Reader) (err error) {
		result, err = query(r)
		return err
	})
	if err != nil {
		var zero T
		return zero, err
	}
	return result, nil
}
