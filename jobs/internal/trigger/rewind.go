package trigger

import (
	"time"

	"github.com/punctual/punctual/jobs/internal/when"
)

// Rewind plans a trigger again after the clock has been put back. It changes the cursor, and
// reports true, only if that gives an earlier next time. A repeating trigger gets no time at
// or before floor.
func (p *Plan) Rewind(c *Cursor, now, floor time.Time) bool {
	fresh := *c
	wait := p.Period + time.Duration(p.FixedDelay)
	if wait > 0 && c.anchor.After(now.Add(wait+when.Correction)) && c.anchor.After(p.StartAt) {
		fresh.anchor = now.Add(wait)
		if p.StartAt.After(fresh.anchor) {
			fresh.anchor = p.StartAt
		}
	}
	p.Seek(&fresh, floor)
	if fresh.Next.IsZero() || !c.Next.IsZero() && !fresh.Next.Before(c.Next) {
		return false
	}
	*c = fresh
	return true
}
