package claim

import (
	"errors"
	"time"
)

// maxAhead bounds how long a transaction may wait for its own time.
const maxAhead = 200 * time.Millisecond

var errClockWentBack = errors.New("the clock went back during a claim")

// workAhead makes the transaction act as if it were at, which is about to come. It
// then commits no earlier, so nothing that it does can be seen before its time, and
// a change to one of its jobs comes either before it or after that time.
func (c *Claim) workAhead(at time.Time) {
	if wait := at.Sub(c.Now); wait > 0 && wait <= maxAhead {
		c.Now, c.isAhead = at, true
		c.Pending.BeforeCommit = c.awaitNow
	}
}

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
