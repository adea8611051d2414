package node

import (
	"context"

	"github.com/punctual/punctual/internal/simtime"
	"github.com/punctual/punctual/jobs/internal/ledger"
)

// emptyInbox files the requests that callers' transactions have committed. After
// an error, the poll has it tried again.
func (n *node) emptyInbox() (found bool) {
	ctx, cancel := context.WithTimeout(context.Background(), ledger.WriteTimeout)
	defer cancel()
	found, err := n.host.EmptyInbox(ctx)
	n.note("take in requests", err)
	return found
}

func (n *node) takeArrivals() {
	if n.emptyInbox() {
		n.arrivals.now()
	}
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
