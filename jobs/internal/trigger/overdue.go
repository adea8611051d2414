package trigger

import (
	"math"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/when"
	"github.com/punctual/punctual/timeutil"
)

// remaining is a trigger's times from its cursor on.
type remaining struct {
	first time.Time
	rest  timeutil.Rule // nil if there is only the first
	plan  *Plan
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

// Overdue is the times of some triggers as one rule, so that the missed-run
// policy applies to a job as a whole. It counts them in bounded time.
type Overdue struct {
	// Steps is how many times may still be worked out one by one. All jobs of a
	// transaction share it.
	Steps *int
	// IsLowerBound says that the steps ran out, so that a count was only a lower bound.
	IsLowerBound bool
	triggers     []remaining
}

// Add takes in a trigger's times from its cursor on.
func (o *Overdue) Add(p *Plan, c *Cursor) {
	r := remaining{first: c.Next, plan: p}
	if p.Repeats() {
		r.rest = p.rule(c)
	}
	o.triggers = append(o.triggers, r)
}

// Next returns the earliest time of any of the triggers that is later than after.
func (o *Overdue) Next(after time.Time) (next time.Time) {
	*o.Steps -= len(o.triggers)
	for _, r := range o.triggers {
		next = when.Earliest(next, r.Next(after))
	}
	return next
}

// CountPassed returns how many times are later than after and not later than until.
func (o *Overdue) CountPassed(after, until time.Time) (count int) {
	heads := make([]head, len(o.triggers))
	for i, r := range o.triggers {
		heads[i] = head{r, r.Next(after)}
	}
	for {
		heads = slices.DeleteFunc(heads, func(h head) bool { return !when.HasCome(h.at, until) })
		if len(heads) == 0 {
			return count
		}
		if len(heads) == 1 && heads[0].isRegular() {
			return count + o.calculate(heads[0], until)
		}
		if *o.Steps <= 0 {
			break
		}
		o.step(heads)
		count++
	}
	// The steps have run out. The triggers may share times, so their counts cannot be added.
	// The largest of them is a lower bound.
	o.IsLowerBound = true
	busiest := 1
	for _, h := range heads {
		if h.isRegular() {
			busiest = max(busiest, o.calculate(h, until))
		}
	}
	return count + busiest
}

// A head is a trigger with the first of its times that has not been counted.
type head struct {
	remaining
	at time.Time
}

// isRegular reports whether the times can be counted by arithmetic.
func (h head) isRegular() bool { return h.rest != nil && len(h.plan.Exclusions) == 0 }

// comparesPerStep is how many times can be compared in the time it takes to work out one.
const comparesPerStep = 16

// step moves on the triggers that have the earliest time.
func (o *Overdue) step(heads []head) {
	earliest := slices.MinFunc(heads, func(a, b head) int { return a.at.Compare(b.at) }).at
	*o.Steps -= len(heads) / comparesPerStep
	for i, h := range heads {
		if h.at.Equal(earliest) {
			heads[i].at = h.Next(earliest)
			*o.Steps--
		}
	}
}

// freeDays is how many days of a cron trigger are counted when no steps are left.
const freeDays = 31

// calculate counts a regular trigger's times from its head on.
func (o *Overdue) calculate(h head, until time.Time) int {
	const day = 24 * time.Hour
	p := h.plan
	until = when.Earliest(until, p.EndAt)
	if p.Period > 0 {
		return 1 + int(min(until.Sub(h.at)/p.Period, maxCount))
	}
	days := int(until.Sub(h.at) / day)
	if allowed := max(*o.Steps, freeDays); days > allowed {
		days, until, o.IsLowerBound = allowed, h.at.Add(time.Duration(allowed)*day), true
	}
	*o.Steps -= days
	return 1 + p.Expression.Count(h.at.In(p.Location), until)
}

// maxCount leaves room to add to a count, on 32 bits too.
const maxCount = math.MaxInt / 2

// Note is the end of the message of a record whose count is only a lower bound.
func (o *Overdue) Note() string {
	if o.IsLowerBound {
		return "; there were too many times to count them all"
	}
	return ""
}
