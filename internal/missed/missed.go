// Package missed decides what becomes of planned times that have passed.
package missed

import (
	"math"
	"time"

	"github.com/punctual/punctual/timeutil"
)

// Mode says which of several planned times that have passed get a run.
type Mode uint8

const (
	// RunLatest lets one late run stand for all the times that have passed.
	RunLatest Mode = iota
	// RunAll runs every time that has passed, oldest first.
	RunAll
	// Skip is RunLatest, but drops that run too if it is over Threshold late.
	Skip
	// RunWithin is RunAll, but drops the times that are over Threshold old.
	RunWithin
)

// Policy is a Mode with its parameter. The zero value is the default.
type Policy struct {
	Mode      Mode
	Threshold time.Duration
}

// Decision is what to do about a planned time that has come.
type Decision struct {
	Run     bool
	Planned time.Time // of the run; if there is none, the latest time missed
	Missed  int       // planned times that get no run; a lower bound past MaxCounted
	Next    time.Time // the first time not yet dealt with; zero if the rule has ended
}

// MaxCounted is how many passed times of an uneven rule are counted one by one.
const MaxCounted = 1 << 20

// Decide applies the policy to planned, a time of rule that is not after now.
// The rule sees times in the location of planned.
func (p Policy) Decide(rule timeutil.Rule, planned, now time.Time) Decision {
	if p.Mode == RunWithin && now.Sub(planned) > p.Threshold {
		if p.Threshold >= 0 {
			now = now.Add(-p.Threshold).Add(-1) // the latest time that is too old to run
		}
		d := Policy{}.Decide(rule, planned, now)
		d.Run = false
		d.Missed++
		return d
	}
	d := Decision{Run: true, Planned: planned, Next: rule.Next(planned)}
	if p.Mode == RunAll || p.Mode == RunWithin || p.Mode == RunLatest && !d.behind(now) {
		return d
	}
	// Three ways to catch up with now, quickest first: the rule counts its own times, its
	// times are evenly spaced, or they are visited one by one.
	if counter, ok := rule.(Counter); ok && d.behind(now) {
		d.Missed = counter.CountPassed(planned, now)
		d.moveTo(rule, latest(rule, planned, now))
	}
	if period := Period(rule); period > 0 && d.behind(now) {
		steps := now.Sub(planned) / period
		// A user's rule may have a method Period that means something else, so check the result.
		if last := planned.Add(steps * period); rule.Next(last.Add(-period)).Equal(last) {
			d.moveTo(rule, last)
			d.Missed = int(min(steps, math.MaxInt/2))
		}
	}
	for ; d.behind(now); d.Missed++ {
		if d.Missed == MaxCounted {
			d.moveTo(rule, latest(rule, d.Planned, now))
		} else {
			d.moveTo(rule, d.Next)
		}
	}
	if p.Mode == Skip && now.Sub(d.Planned) > p.Threshold {
		d.Run = false
		d.Missed++
	}
	return d
}

// A Counter is a rule that counts its own times faster than one by one.
type Counter interface {
	// CountPassed counts those later than after and not later than until.
	CountPassed(after, until time.Time) int
}

// Period returns the spacing of an endless, evenly spaced rule, else zero.
func Period(rule timeutil.Rule) time.Duration {
	if even, ok := rule.(interface{ Period() time.Duration }); ok {
		return even.Period()
	}
	return 0
}

// behind reports whether the next time has passed too.
func (d *Decision) behind(now time.Time) bool {
	return !d.Next.IsZero() && d.Next.After(d.Planned) && !d.Next.After(now)
}

func (d *Decision) moveTo(rule timeutil.Rule, planned time.Time) {
	d.Planned, d.Next = planned, rule.Next(planned)
}

// latest finds the rule's last time up to now by bisection. The rule must have a time
// between low and now.
func latest(rule timeutil.Rule, low, now time.Time) time.Time {
	for high := now; high.Sub(low) > 1; {
		middle := low.Add(high.Sub(low) / 2)
		if next := rule.Next(middle); next.IsZero() || next.After(now) {
			high = middle
		} else {
			low = middle
		}
	}
	return rule.Next(low)
}
