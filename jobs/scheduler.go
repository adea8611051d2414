package jobs

import (
	"context"
	"time"

	"github.com/punctual/punctual/jobs/internal/book"
	"github.com/punctual/punctual/jobs/internal/node"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// Store is a database from sqlstore.Open.
type Store interface{ storage.Holder }

// Scheduler manages the jobs of a store and, during [Scheduler.Run], is a node
// that runs them. Its other methods work with or without Run, from any goroutine
// and from inside a handler.
type Scheduler node.Scheduler

func (s *Scheduler) host() *node.Host { return (*node.Scheduler)(s).Host() }

func (s *Scheduler) book() *book.Book { return s.host().Book }

// NewScheduler returns a scheduler on store. It starts nothing.
func NewScheduler(store Store, opts ...Option) *Scheduler {
	if store == nil {
		panic("jobs: NewScheduler with a nil store")
	}
	c := newConfig(opts)
	c.book.Store = storage.Of(store)
	s := new(Scheduler)
	*s = Scheduler(node.NewScheduler(node.NewHost(book.New(c.book), c.host), s.readGauges))
	return s
}

// Run makes the scheduler a node until ctx ends. It then takes no more work,
// waits for its handlers, whose contexts stay intact, stores their outcomes and
// returns nil. It fails if it cannot reach the store at first; later trouble is
// logged and outlasted. A scheduler runs once.
func (s *Scheduler) Run(ctx context.Context) error { return s.host().Run(ctx) }

// WaitStarted returns once Run has started, or with the error that kept it from
// starting.
func (s *Scheduler) WaitStarted(ctx context.Context) error { return s.host().WaitStarted(ctx) }

// Now is the time on the scheduler's clock. During Run on PostgreSQL, it is
// corrected to the database's.
func (s *Scheduler) Now() time.Time { return s.host().Now() }

// OnEnd adds a hook that hears of each run whose end this scheduler has stored,
// in whatever state: [Failed] is the final failure. It is called after the
// commit, for different runs at the same time, and not at all if the process
// dies in between.
func (s *Scheduler) OnEnd(hook func(Run)) {
	s.book().OnEnd(hook)
}

func read[T any](ctx context.Context, s *Scheduler, query func(storage.Reader) (T, error)) (T, error) {
	return book.ReadFiled(ctx, s.book(), query)
}
