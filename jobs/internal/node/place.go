package node

import (
	"github.com/punctual/punctual/jobs/internal/claim"
	"github.com/punctual/punctual/jobs/internal/ledger"
)

// A Placer returns what decides where the remote runs of one claim go. That works
// inside the claim's transaction, which may yet fail.
type Placer = func() func(*ledger.Run) claim.Placement

// PlaceWith sets the host's placer. With none, the handler hands off every run.
func (h *Host) PlaceWith(placer Placer) { h.placer.Store(&placer) }

func (n *node) place(c *claim.Claim) {
	if placer := n.host.placer.Load(); placer != nil {
		c.Place((*placer)())
	}
}

// Placed reports whether the claim has handed the attempt off, so that it only
// has to be sent.
func (a *Attempt) Placed() bool { return a.Run.Owner == "" }

// rememberPlaced keeps the runs that a failed claim may have handed off, for adopt.
func (n *node) rememberPlaced(runs []*ledger.Run) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, r := range runs {
		if r.Owner == "" {
			n.unconfirmed[r.AttemptID()] = r.Run
		}
	}
}
