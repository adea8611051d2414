package trigger

import (
	"time"

	"github.com/punctual/punctual/internal/missed"
	"github.com/punctual/punctual/timeutil"
)

// remaining is a trigger's times from its cursor on.
type remaining struct {
	first time.Time
	rest  timeutil.Rule // nil if there is only the first
}

func (r remaining) Next(after time.Time) time.Time {
	switch {
	case after.Before(r.first):
		return r.first
	case r.rest == nil:
		return time.Time{}
	}
	return r.rest.Next(after)
}

func (r remaining) Period() time.Duration { return missed.Period(r.rest) }

// From returns the trigger's times from the cursor on.
func (p *Plan) From(c *Cursor) timeutil.Rule {
	rule := remaining{first: c.Next}
	if p.Repeats() {
		rule.rest = p.rule(c)
	}
	return rule
}
