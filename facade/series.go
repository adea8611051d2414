package facade

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/punctual/punctual/internal/argument"
	"github.com/punctual/punctual/internal/clocks"
	"github.com/punctual/punctual/internal/guard"
	"github.com/punctual/punctual/internal/missed"
	"github.com/punctual/punctual/internal/replica"
	"github.com/punctual/punctual/internal/simtime"
	"github.com/punctual/punctual/timeutil"
)

// This file is the arithmetic of a task's planned times.

// lastClaimableFor stands in for the gap after a rule's last time.
const lastClaimableFor = time.Hour

// beginning is the first time of a series.
type beginning struct {
	clocks.When
	span time.Duration  // see task.span
	zone *time.Location // in which its times are shown; nil for the task's location
}

// first finds the first time of a series, and changes nothing. Having none is an error.
func (e *edit) first(t *timing, p *policy) (b beginning, err error) {
	dates, start := p.schedule.clocks, -never
	if !p.start.IsZero() {
		start = dates.Date(p.start).At
	}
	from := max(e.now.Wall, e.progress.floor, start-1)
	b.span = t.period
	switch {
	case t.kind == off:
		return b, nil
	case t.kind == calendar:
		at, err := (&guard.Rule{Rule: t.rule}).First(e.wallTime(from).In(p.location))
		if err != nil {
			return b, err
		}
		b = beginning{dates.Date(at), from, at.Location()}
	case t.kind.repeats() && !p.start.IsZero():
		if start == e.now.Wall && start > e.progress.floor {
			from = start - 1
		}
		b.When = dates.Date(onGrid(p.start, t.period, e.wallTime(from)))
	case t.kind == interval && p.shared(t.kind):
		if t.initial != t.period {
			from = max(from, simtime.Add(e.now.Wall, t.initial-1))
		}
		b.When = dates.Date(onGrid(time.Unix(0, 0), t.period, e.wallTime(from)))
	case t.kind == onceAt:
		b = beginning{When: dates.Date(t.at), zone: t.at.Location()}
		b.span = b.At
	default:
		b.When = e.after(t.initial)
	}
	switch {
	case t.atOnce:
		b.When = e.after(0)
	case e.now.Convert(b.When, true) < start:
		b.When = clocks.When{At: start, Wall: true}
	}
	if e.room(b.When, p) < 0 {
		err = argument.Invalid("EndAt", p.end.Format(time.RFC3339), "is before the first run")
		return b, fmt.Errorf("%w, so the task %w", err, guard.ErrNeverFires)
	}
	return b, nil
}

func onGrid(origin time.Time, period time.Duration, after time.Time) time.Time {
	grid, _ := timeutil.Every(period, origin) // the period has been checked
	return grid.Next(after)
}

func (e *edit) after(d time.Duration) clocks.When {
	return clocks.When{At: simtime.Add(e.now.Steady, d)}
}

func (e *edit) wallTime(at time.Duration) time.Time {
	return e.now.Time(clocks.When{At: at, Wall: true})
}

// room returns how long before the policy's end a time is.
func (e *edit) room(when clocks.When, p *policy) time.Duration {
	if p.end.IsZero() {
		return never
	}
	return simtime.Add(p.schedule.clocks.Date(p.end).At, -e.now.Convert(when, true))
}

// setNext makes a time the next, if the end and the limit allow it.
func (e *edit) setNext(next clocks.When) {
	e.next, e.onWall, e.awaitsEnd = next.At, next.Wall, false
	e.hasNext = e.allowsNext()
	switch bound := e.jitterBound(); {
	case bound > 0 && e.shared(e.kind): // the same on every replica, or one would come after the lock is gone
		e.ownProgress().jitter = replica.Jitter(e.name, e.now.Time(e.planned()), bound)
	case bound > 0:
		e.ownProgress().jitter = rand.N(bound)
	case e.progress.jitter > 0:
		e.progress.jitter = 0
	}
}

func (e *edit) allowsNext() bool { return !e.spent() && e.room(e.nominal(), e.policy) >= 0 }

func (t *task) spent() bool { return t.limit > 0 && t.progress.count >= t.limit }

// countRun counts a run towards the limit.
func (t *task) countRun() {
	t.ownProgress().count++
	if t.spent() {
		t.hasNext, t.awaitsEnd = false, false
	}
}

func (t *task) nominal() clocks.When { return clocks.When{At: t.next, Wall: t.onWall} }

// planned returns the next time with its guard.
func (e *edit) planned() clocks.When { return e.later(time.Duration(e.guard) * time.Second) }

// due returns when the next run should start: with its guard and its jitter.
func (e *edit) due() clocks.When {
	return e.later(simtime.Add(time.Duration(e.guard)*time.Second, e.progress.jitter))
}

// later adds d to the next time, but stops at the task's end.
func (e *edit) later(d time.Duration) clocks.When {
	when := e.nominal()
	if d > 0 {
		when.At = simtime.Add(when.At, min(d, max(e.room(when, e.policy), 0)))
	}
	return when
}

func (e *edit) jitterBound() time.Duration {
	if e.jitter == 0 {
		return 0
	}
	return min(e.jitter, e.room(e.planned(), e.policy))
}

func (e *edit) isDue() bool { return e.hasNext && e.due().At <= e.now.On(e.onWall) }

// show returns a time of the task as the user should see it.
func (e *edit) show(when clocks.When) time.Time {
	date, isDate := e.rule.(oneDate)
	distant := when.At.Abs() > never/2 // it may have saturated
	switch {
	case !when.Wall:
		return e.now.Time(when)
	case distant && isDate:
		return time.Time(date)
	case distant && e.kind == calendar:
		return (*guardedRule)(e.task).Next(e.wallTime(e.span))
	}
	return e.now.Time(when).In(e.zone)
}

// tick is a planned time that has come, standing for any that were missed before it.
type tick struct {
	run     bool
	missed  int
	planned time.Time
	due     time.Duration // on the steady clock

	// For other replicas.
	following time.Time // when the next time is due at the latest
	jitter    time.Duration
}

// take fills in the tick for the time that is due, and moves on.
func (e *edit) take(policy missed.Policy, t *tick) {
	dates := e.schedule.clocks
	if e.kind == interval && !e.shared(e.kind) { // only a start date is on the wall clock
		e.next, e.onWall = e.now.Convert(e.nominal(), false), false
	}
	reached := e.now.On(e.onWall) - (e.due().At - e.next)
	if over := -e.room(clocks.When{At: reached, Wall: e.onWall}, e.policy); over > 0 {
		reached, policy.Threshold = reached-over, policy.Threshold-over
	}
	// Decide only needs a scale, so steady times pass as wall times.
	first := e.wallTime(e.next)
	d := policy.Decide(e.series(), first, e.wallTime(reached))
	if d.Planned != first {
		e.next = dates.Date(d.Planned).At
		e.showIn(d.Planned.Location())
	}
	t.run, t.missed = d.Run, d.Missed
	t.planned, t.due = e.show(e.planned()), e.now.Convert(e.due(), false)
	if e.onWall {
		e.ownProgress().floor = e.next
	}
	if e.onWall && e.shared(e.kind) {
		t.following, t.jitter = d.Next, e.jitterBound()
		if d.Next.IsZero() {
			t.following = d.Planned.Add(lastClaimableFor)
		}
		t.following = t.following.Add(time.Duration(e.guard) * time.Second).Add(e.jitter)
	}
	e.hasNext = false
	if !d.Next.IsZero() {
		if e.kind == calendar {
			e.span = e.next
		}
		e.showIn(d.Next.Location())
		e.setNext(clocks.When{At: dates.Date(d.Next).At, Wall: e.onWall})
	}
	e.awaitsEnd = e.kind == fixedDelay
}

// showIn follows a rule whose times are in several zones.
func (t *task) showIn(zone *time.Location) {
	if t.kind == calendar && t.zone != zone {
		t.definition = new(*t.definition)
		t.zone = zone
	}
}

// restart begins again from the present, after the wall clock was corrected.
func (e *edit) restart() {
	if !e.hasNext || !e.onWall || !e.kind.repeats() {
		return
	}
	e.ownProgress().floor = -never
	t := e.timing()
	b, err := e.first(&t, e.policy)
	if err != nil {
		e.hasNext = false
		return
	}
	e.span = b.span
	e.setNext(b.When)
}

// series returns the rule that gives each of the task's times from the one before.
func (t *task) series() timeutil.Rule {
	switch t.kind {
	case calendar:
		return (*guardedRule)(t)
	case interval:
		return (*spacing)(&t.span)
	}
	return oneDate{}
}

// guardedRule is a task's calendar rule, in its location. If it fails, the task ends.
type guardedRule task

func (t *guardedRule) Period() time.Duration { return missed.Period(t.rule) }

func (t *guardedRule) Next(after time.Time) time.Time {
	rule := guard.Rule{Rule: t.rule}
	defer func() { // also if it calls Goexit
		if rule.Err != nil {
			(*task)(t).ownExtra().broken, t.hasNext = rule.Err, false
		}
	}()
	return rule.Next(after.In(t.location))
}

// spacing is the rule of an interval, counted from whichever time it is given.
type spacing time.Duration

func (s *spacing) Next(after time.Time) time.Time { return after.Add(s.Period()) }
func (s *spacing) Period() time.Duration          { return time.Duration(*s) }
