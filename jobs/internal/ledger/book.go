package ledger

import (
	"context"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/internal/event"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// Config is what a book works with.
type Config struct {
	Store storage.DB
	Clock clockwork.Clock
	event.Emitter[facade.Run, facade.Event]
	NodeName string
	// Decode reads a stored job, whose format is that of package jobs.
	Decode func(*storage.Job) (Spec, error)
}

// A Book is one scheduler's way to its store. It opens a ledger for each
// transaction, and keeps what lasts from one to the next.
type Book struct {
	Config
	Simulated bool       // whether the clock is a fake
	Announce  func(News) // called after each commit; set before the first

	definitions *lru.Cache[definitionKey, *Definition]
	batcher     batcher
	intake      batcher // apart, so that a large Enqueue holds up no outcome

	mu    sync.Mutex // guards hooks
	hooks []func(*storage.Run)
}

const cachedDefinitions = 20_000

// NewBook starts nothing.
func NewBook(config Config) *Book {
	b := &Book{Config: config}
	_, b.Simulated = b.Clock.(interface{ Advance(time.Duration) })
	b.definitions, _ = lru.New[definitionKey, *Definition](cachedDefinitions) // the size is valid
	return b
}

// NowIn is the time that says what is due.
func (b *Book) NowIn(r storage.Reader) time.Time {
	if b.FollowsServer() {
		return r.Now()
	}
	return b.Clock.Now().UTC()
}

// FollowsServer reports whether the database's clock says what is due.
func (b *Book) FollowsServer() bool { return b.Store.IsServer() && !b.Simulated }

// Read runs a query outside any transaction. It returns the zero value with any error.
func Read[T any](ctx context.Context, b *Book, query func(storage.Reader) (T, error)) (result T, err error) {
	err = b.Store.Read(ctx, func(r storage.Reader) (err error) {
		result, err = query(r)
		return err
	})
	if err != nil {
		var zero T
		return zero, err
	}
	return result, nil
}
