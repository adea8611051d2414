package node

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"time"

	"github.com/punctual/punctual/jobs/internal/book"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/claim"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
)

const (
	// pollInterval is how soon a node sees what another process has changed.
	pollInterval = 200 * time.Millisecond
	// contendedPause is the wait when all that is due is locked by others.
	contendedPause = 10 * time.Millisecond
	// maxUnstored is how many outcomes may wait before claiming does. A crash
	// would repeat their runs.
	maxUnstored = 2 * ledger.BatchSize
)

// claim starts one batch of what is due, and plans the next claim. After an
// error, the poll does that.
func (n *node) claim() {
	ctx, cancel := context.WithTimeout(context.Background(), book.WriteTimeout)
	defer cancel()
	if n.unsure.Load() && !n.adopt(ctx) {
		return
	}
	var c *claim.Claim
	err := n.withRoom(0, func(owner string, room int) (*claim.Claim, error) {
		if room == 0 {
			return nil, nil
		}
		rush := n.takeRush()
		err := n.host.Update(ctx, func(l *ledger.Ledger) error {
			c = n.newClaim(l, owner, room)
			c.Rush = rush
			err := c.TakeDue()
			n.place(c)
			return err
		})
		return c, err
	})
	if c == nil && err == nil || errors.Is(err, check.ErrLeaseLost) {
		return
	}
	n.note("claim runs", err)
	if err != nil {
		return
	}
	if len(c.Missed) > 0 && c.Now.Sub(n.warnedOfMissed) >= time.Minute {
		n.warnedOfMissed = c.Now
		n.log(slog.LevelWarn, "jobs: planned times were missed; the history lists all", "job", c.Missed[0])
	}
	switch {
	case c.Room <= 0:
		n.claims.now()
	case len(c.Jobs.All) == 0:
		n.lookAhead(ctx, contendedPause)
	default:
		n.lookAhead(ctx, 0)
	}
}

func (n *node) newClaim(l *ledger.Ledger, owner string, room int) *claim.Claim {
	isIntact := func(r storage.Reader) bool { return n.isIntact(r, owner) }
	return &claim.Claim{Ledger: l, Owner: owner, Queues: n.host.queues(), Room: room, IsIntact: isIntact}
}

// withRoom reserves room on the node, calls transact to claim up to that many runs, and
// launches those. storing is how many outcomes the same transaction stores. After an error
// it sets unsure, because the claim may have been committed all the same.
func (n *node) withRoom(storing int, transact func(owner string, room int) (*claim.Claim, error)) error {
	n.claiming.RLock()
	defer n.claiming.RUnlock()
	owner, valid := n.lease.current()
	room := 0
	if valid && !n.draining() {
		room = n.reserve(storing)
		defer n.unreserve(room)
	}
	c, err := transact(owner, room)
	switch {
	case err == nil && c != nil:
		n.launch(c.Started)
	case err != nil && room > 0 && !errors.Is(err, check.ErrLeaseLost):
		if c != nil {
			n.rememberPlaced(c.Started)
		}
		n.unsure.Store(true)
	}
	return err
}

// reserve sets aside room for one claim, and returns how many runs that is. It gives none
// while too many outcomes wait, not counting the storing ones that the caller is about to
// store.
//
// The room that those outcomes will free is not included. On a full node it would go back to
// the same jobs each time, and the other jobs would never get any.
func (n *node) reserve(storing int) (room int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.finished)-storing <= maxUnstored {
		room = max(min(n.host.Workers-len(n.held)-n.reserved, ledger.BatchSize), 0)
	}
	n.reserved += room
	n.starved = n.starved || room == 0
	return room
}

func (n *node) unreserve(room int) {
	n.mu.Lock()
	n.reserved -= room
	n.mu.Unlock()
	if room > 0 {
		n.offerRoom()
	}
}

// adopt starts the runs of claims that were committed though they reported an
// error, and reports whether it could.
func (n *node) adopt(ctx context.Context) bool {
	n.claiming.Lock()
	defer n.claiming.Unlock()
	owner, valid := n.lease.current()
	if !valid || n.draining() {
		return false
	}
	n.mu.Lock()
	held, placed := maps.Clone(n.held), maps.Clone(n.unconfirmed)
	n.mu.Unlock()
	isHeld := func(row *storage.Run) bool {
		a := held[row.AttemptID()]
		return a != nil && a.Run.AttemptAt.Equal(row.AttemptAt)
	}
	var found []*ledger.Run
	err := n.host.Update(ctx, func(l *ledger.Ledger) (err error) {
		found, err = claim.Adopt(l, owner, isHeld, placed)
		return err
	})
	if err == nil {
		n.mu.Lock()
		clear(n.unconfirmed)
		n.mu.Unlock()
		n.unsure.Store(false)
		n.launch(found)
	} else if !errors.Is(err, check.ErrLeaseLost) {
		n.note("claim runs", err)
	}
	return err == nil
}

// lookAhead plans the next claim for when the first job is due. If a job is due already, it
// plans the claim for pause from now.
func (n *node) lookAhead(ctx context.Context, pause time.Duration) {
	wakes, err := book.Read(ctx, n.host.Book, func(r storage.Reader) ([]storage.Wake, error) { return r.Wakes(n.host.queues()), nil })
	n.note("read the store", err)
	if len(wakes) == 0 {
		return
	}
	if now := n.storeTime(); when.HasCome(wakes[0].At, now) {
		n.wakeAt(now.Add(pause))
	} else {
		n.wakeAt(n.claimTime(ctx, wakes[0].At, now))
	}
}

// watch looks for what other processes have changed, and takes up whatever an
// error has left undone.
func (n *node) watch(ctx context.Context) {
	ticker := time.NewTicker(n.host.paced(pollInterval))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			n.poll(ctx)
		}
	}
}

func (n *node) poll(ctx context.Context) {
	n.rewinder.poll(n.storeTime())
	n.warnIfFull()
	ctx, cancel := context.WithTimeout(ctx, n.host.Lease)
	defer cancel()
	n.mu.Lock()
	holding, unstored := len(n.held) > 0, len(n.finished)+len(n.starts) > 0
	n.mu.Unlock()
	if unstored {
		n.results.now()
	}
	if n.unsure.Load() {
		n.claims.now()
	}
	if !n.draining() {
		n.lookAhead(ctx, 0)
		n.arrivals.now()
	}
	if holding {
		// An error here is also that of lookAhead or of the lease, which log it.
		canceled, _ := book.Read(ctx, n.host.Book, func(r storage.Reader) ([]*storage.Run, error) {
			return r.OpenRuns(storage.OpenFilter{Canceling: true, Owner: new(n.lease.holder())}), nil
		})
		n.cancelAttempts(each.Map(canceled, (*storage.Run).AttemptID))
	}
}
