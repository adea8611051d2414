package node

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/jobs/internal/book"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
)

const (
	// leadPerJob is about what a claim takes for each job.
	leadPerJob = 60 * time.Microsecond
	// minLead is the shortest head start that is worth working ahead for.
	minLead = 3 * time.Millisecond
)

// A rush is an instant at which many jobs may be due, such as the top of a minute. Their
// claim begins before it, so that only the commit is left to do when it comes.
type rush struct {
	at, begin time.Time // on the store's clock
	tried     atomic.Bool
}

// claimTime returns when to begin the claim for the jobs that are due at the given time.
// That is the time itself, or a little earlier if it is near and the jobs are many.
func (n *node) claimTime(ctx context.Context, at, now time.Time) time.Time {
	if wait := at.Sub(now); n.host.Simulated || wait < minLead || wait > 2*pollInterval {
		return at
	}
	r := n.rush.Load()
	if r == nil || !r.at.Equal(at) {
		// After an error, which the poll logs, the claim simply begins on time.
		count, _ := book.Read(ctx, n.host.Book, func(r storage.Reader) (int, error) {
			return r.CountWakes(n.host.queues(), at, ledger.BatchSize), nil
		})
		r = &rush{at: at, begin: at.Add(-time.Duration(count) * leadPerJob)}
		r.tried.Store(at.Sub(r.begin) < minLead)
		n.rush.Store(r)
	}
	if r.tried.Load() {
		return at
	}
	return r.begin
}

// takeRush returns the instant that a claim beginning now should work for, or zero.
func (n *node) takeRush() time.Time {
	if r := n.rush.Load(); r != nil && !n.storeTime().Add(minLead).Before(r.begin) && !r.tried.Swap(true) {
		return r.at
	}
	return time.Time{}
}
