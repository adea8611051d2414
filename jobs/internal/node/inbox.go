package node

import (
	"context"
	"time"

	"github.com/punctual/punctual/internal/simtime"
	"github.com/punctual/punctual/jobs/internal/book"
	"github.com/punctual/punctual/jobs/internal/ledger"
)

// emptyInbox files a batch of the requests that the application's transactions have
// committed, and starts what it can of them. After an error, the poll has it tried again.
func (n *node) emptyInbox() (found bool) {
	ctx, cancel := context.WithTimeout(context.Background(), book.WriteTimeout)
	defer cancel()
	end, err := n.host.InboxEnd(ctx)
	if end != 0 {
		err = n.commit([]book.Step{{Inbox: book.InboxBatch, Apply: func(*ledger.Ledger) {}}}, 0)
	}
	n.note("take in requests", err)
	return end != 0 && err == nil
}

// After it has filed deposits, a node rests restFactor times as long as that took, up to
// longestRest. Under a stream of small transactions, each batch would else be so small
// that filing it took more of the database than the work itself.
const (
	restFactor  = 3
	longestRest = 20 * time.Millisecond
)

func (n *node) takeArrivals() {
	began := time.Now()
	switch pause := time.Duration(n.arrivalPause.Load()); {
	case !n.emptyInbox():
		if 0 < pause && pause < pollInterval {
			n.lookForArrivalsIn(2 * pause)
		}
	case n.host.Simulated:
		n.arrivals.now()
	default:
		// A long filing was of a large batch, and more may wait.
		took := time.Since(began)
		rest := max(min(restFactor*took, longestRest-took), 0)
		n.arrivals.restUntil(n.host.Clock.Now().Add(rest))
	}
}

// expectArrivals follows a deposit from this process. Nothing tells when that is
// committed, so the node looks soon, and then ever less often until the poll will do.
func (n *node) expectArrivals() {
	if !n.host.Simulated {
		n.lookForArrivalsIn(firstArrivalPause)
	}
}

const firstArrivalPause = 2 * time.Millisecond

func (n *node) lookForArrivalsIn(pause time.Duration) {
	n.arrivalPause.Store(int64(pause))
	n.arrivals.by(n.host.Clock.Now().Add(pause))
}

// watchInbox makes a fake clock wait for what was committed before it moves. A
// real one leaves that to the poll.
func (n *node) watchInbox() (stop func()) {
	timeline := simtime.Of(n.host.Clock)
	if timeline == nil {
		return func() {}
	}
	return timeline.BeforeAdvance(func() {
		for n.emptyInbox() {
		}
	})
}

// commitArrivals commits steps that add requests, and starts what it can of those. On a
// fake clock nothing starts before the next Advance.
func (h *Host) commitArrivals(steps []book.Step) error {
	if n := h.node.Load(); n != nil && !h.Simulated {
		return n.commit(steps, 0)
	}
	return h.Commit(steps)
}
