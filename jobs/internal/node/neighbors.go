package node

import (
	"context"
	"slices"
	"sync"

	"github.com/punctual/punctual/jobs/internal/ledger"
)

// neighbors are the nodes of this process, by the identity of their store. They
// hear of a change at once; other nodes find it at their next poll.
var neighbors struct {
	sync.Mutex
	nodes map[string][]*node
}

func joinNeighbors(n *node) (leave func()) {
	identity := n.host.Store.Identity()
	neighbors.Lock()
	defer neighbors.Unlock()
	if neighbors.nodes == nil {
		neighbors.nodes = map[string][]*node{}
	}
	neighbors.nodes[identity] = append(slices.Clip(neighbors.nodes[identity]), n)
	return func() {
		neighbors.Lock()
		defer neighbors.Unlock()
		neighbors.nodes[identity] = slices.DeleteFunc(slices.Clone(neighbors.nodes[identity]), func(other *node) bool { return other == n })
		if len(neighbors.nodes[identity]) == 0 {
			delete(neighbors.nodes, identity)
		}
	}
}

// deliver keeps the user's code away from the goroutines that write to the store.
func (h *Host) deliver(call func()) {
	if n := h.node.Load(); n != nil {
		if _, err := n.workers.Submit(func(context.Context) error { call(); return nil }); err == nil {
			return
		}
	}
	go call()
}

// announce passes on what a committed transaction holds for others.
func (h *Host) announce(news ledger.News) {
	neighbors.Lock()
	nodes := neighbors.nodes[h.Store.Identity()]
	neighbors.Unlock()
	for _, n := range nodes {
		n.cancelAttempts(news.Canceled)
		if news.Deposited {
			n.expectArrivals()
		}
		for queue, at := range news.Wakes {
			if n.host.handler(queue) != nil {
				n.wakeAt(at)
			}
		}
	}
	for _, call := range news.Calls {
		h.deliver(call)
	}
}
