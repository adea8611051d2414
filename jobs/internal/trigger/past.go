package trigger

import (
	"cmp"
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/timeutil"
)

// Past lists the times of a job's triggers in a range that has passed, both
// bounds included, whether or not the job existed then.
func Past(plans []Plan, cursors []Cursor, from, to, now time.Time) (times []time.Time, fault *check.FieldError) {
	fault = cmp.Or(check.Needs(from.IsZero(), "from", "a time"), check.Needs(to.IsZero(), "to", "a time"), check.Time("from", from), check.Time("to", to))
	if fault != nil {
		return nil, fault
	}
	if to.Before(from) {
		return nil, check.Invalid("to", "is before from")
	}
	var rules []timeutil.Rule
	for i := range plans {
		if plans[i].FixedDelay == 0 {
			rules = append(rules, plans[i].since(cursors[i], from))
		}
	}
	if len(rules) == 0 {
		return nil, check.Invalid("triggers", "a backfill needs a trigger with times of its own: cron, every or at")
	}
	rule, _ := timeutil.Union(rules...) // they are there, and have times of their own
	times = []time.Time{}
	for at := rule.Next(from.Add(-1)); !at.IsZero() && !at.After(to); at = rule.Next(at) {
		if at.After(now) {
			return nil, check.Invalid("to", "takes in %s, which has yet to come", at.UTC().Format(time.RFC3339))
		}
		if len(times) == check.MaxQueued {
			return nil, check.Invalid("to", "takes in more than %d times, the most for one backfill: end it before %s", check.MaxQueued, at.UTC().Format(time.RFC3339))
		}
		times = append(times, at)
	}
	return times, nil
}

// since returns the trigger's rule, made to reach back to from. An interval with no StartAt
// is extended backwards in whole periods.
func (p *Plan) since(c Cursor, from time.Time) timeutil.Rule {
	if !p.Repeats() {
		return remaining{first: p.allowed(p.At)}
	}
	if p.Period > 0 && p.StartAt.IsZero() && c.anchor.After(from) {
		c.anchor = from.Add(c.anchor.Sub(from) % p.Period)
	}
	return p.rule(&c)
}
