package center

import (
	"context"
	"slices"
	"strings"

	"github.com/punctual/punctual/internal/peer"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/remote"
)

// A worker at a loopback address can be reached only from the machine of the center
// that handed it the attempt. A center on another machine would probe its own
// loopback, find the port closed, and wrongly take the worker for dead.

// machineOf takes the host from a node's name, which by default is "host:pid".
// Names of another form all count as one machine.
func machineOf(node string) string { return node[:strings.LastIndexByte(node, ':')+1] }

// outOfSight reports whether an attempt is on the loopback of another machine.
func (c *Center) outOfSight(a remote.Held) bool {
	return machineOf(a.Node) != machineOf(c.gateway.Host.NodeName) && peer.IsLoopback(a.Worker)
}

// leaveToOthers removes from attempts those that are out of sight, if a center on
// their own machine is alive to look after them.
func (c *Center) leaveToOthers(ctx context.Context, attempts []remote.Held) ([]remote.Held, error) {
	if !slices.ContainsFunc(attempts, c.outOfSight) {
		return attempts, nil
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	nodes, err := c.scheduler.Nodes(ctx)
	return slices.DeleteFunc(attempts, func(a remote.Held) bool {
		watches := func(n jobs.Node) bool { return n.Remote && machineOf(n.Name) == machineOf(a.Node) }
		return c.outOfSight(a) && slices.ContainsFunc(nodes, watches)
	}), err
}
