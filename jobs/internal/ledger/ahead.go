package ledger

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
func (l *Ledger) workAhead(at time.Time) {
	if wait := at.Sub(l.Now); wait > 0 && wait <= maxAhead {
		l.Now, l.ahead = at, true
	}
}

// awaitNow goes last in a transaction.
func (l *Ledger) awaitNow() error {
	for began := time.Now(); l.ahead; {
		wait := l.Now.Sub(l.book.NowIn(l.Tx))
		if wait <= 0 || l.Tx.Err() != nil {
			break
		}
		if time.Since(began)+wait > 2*maxAhead {
			return errClockWentBack
		}
		time.Sleep(wait)
	}
	return nil
}
