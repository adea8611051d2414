package claim

import (
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/settle"
	"github.com/punctual/punctual/jobs/model"
)

// A Placement is what becomes of a remote run in the transaction that claims it.
// The zero value leaves the run with the node.
type Placement struct {
	Worker    string // that it is handed off to
	NeedsLane bool   // see settle.Destination
	// Problem is why no worker can have the run. It then waits for up to Wait, or
	// if that is zero, the attempt fails.
	Problem string
	Wait    time.Duration
}

// Place asks decide what becomes of each remote run that has been claimed, and does that.
// The runs that no worker can take are removed from Started.
//
// A run that decide sees as Unserved has waited for a worker as long as it was told to.
func (c *Claim) Place(decide func(*ledger.Run) Placement) {
	c.Started = slices.DeleteFunc(c.Started, func(r *ledger.Run) bool {
		if r.App == "" {
			return false
		}
		p := decide(r)
		r.Unserved = false
		switch {
		case p.Worker != "":
			settle.HandOff(c.Ledger, r, settle.Destination{Workers: []string{p.Worker}, NeedsLane: p.NeedsLane})
		case p.Wait > 0:
			settle.Postpone(c.Ledger, r, p.Wait)
			if r.State == model.Retrying {
				r.Unserved, r.Message = true, p.Problem
			}
		case p.Problem != "":
			settle.Attempt(c.Ledger, r, settle.Outcome{State: model.Failed, Message: p.Problem})
		}
		return p.Problem != ""
	})
}
