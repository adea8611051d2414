package claim

import (
	"errors"
	"time"
)

// maxAhead is the most that a claim may work ahead of the clock, holding its locks.
const maxAhead = 200 * time.Millisecond

var errClockWentBack = errors.New("the clock went back during a claim")

// workAhead sets Now to a time that is about to come, and makes the commit wait for that
// time. The claim's work is then done when its jobs come due, and yet no run starts early.
// The jobs stay locked meanwhile, so no edit can come between the claim and that time.
func (c *Claim) workAhead(at time.Time) {
	if wait := at.Sub(c.Now); wait > 0 && wait <= maxAhead {
		c.Now, c.isAhead = at, true
		c.Pending.BeforeCommit = c.awaitNow
	}
}

// awaitNow sleeps until the store's clock has reached Now.
func (c *Claim) awaitNow() error {
	for began := time.Now(); ; {
		wait := c.Now.Sub(c.NowIn(c.Tx))
		if wait <= 0 || c.Tx.Err() != nil {
			return nil
		}
		if time.Since(began)+wait > 2*maxAhead {
			return errClockWentBack
		}
		time.Sleep(wait)
	}
}
