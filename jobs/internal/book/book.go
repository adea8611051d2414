// Package book runs a scheduler's transactions. It gives each a ledger, finishes what
// the changes leave pending, and announces the news after the commit. It also has the
// operations on requests and runs that users call.
package book

import (
	"context"
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/flows"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/requests"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// WriteTimeout ends a transaction of the scheduler's own on a dead connection.
const WriteTimeout = 20 * time.Second

// A Book is one scheduler's way to its store.
type Book struct {
	*ledger.Shared
	Announce func(ledger.News) // called after each commit; set before the first
	// CommitArrivals is Commit for steps that add requests. Like Announce, it is set before
	// the first transaction. A running node uses it to start those requests in the same
	// transaction, which saves storing them as requests first.
	CommitArrivals func([]Step) error

	steps    batcher
	arrivals batcher // for steps that add requests, so that a large Enqueue does not hold up workers' results
}

// New returns a book. The caller must set Announce and CommitArrivals.
func New(config ledger.Config) *Book { return &Book{Shared: ledger.NewShared(config)} }

// Update runs change in a transaction and, once that is committed, tells whoever
// should know. change may be called more than once.
func (b *Book) Update(ctx context.Context, change func(*ledger.Ledger) error) error {
	var l *ledger.Ledger
	err := b.Store.Write(ctx, func(tx storage.Tx) error {
		l = b.Open(tx)
		if err := change(l); err != nil {
			return err
		}
		requests.File(l) // which can cancel a run that has children
		flows.AdvanceNow(l)
		l.Save()
		flows.Review(l)
		if l.Pending.BeforeCommit != nil {
			return l.Pending.BeforeCommit()
		}
		return nil
	})
	if err == nil {
		b.Announce(l.News)
	}
	return err
}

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

// maxTrace is far above the 55 bytes of a W3C traceparent.
const maxTrace = 512

// traceIn names the span that asks for some work, if tracing is on.
func (b *Book) traceIn(ctx context.Context) string {
	if b.TraceOf == nil {
		return ""
	}
	return check.Clip(b.TraceOf(ctx), maxTrace)
}
