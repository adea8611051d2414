// Package trigger works out the times of a stored trigger. A [Plan] is the trigger,
// parsed, and a [Cursor] is how far it has come. Nothing here reads a clock or a store.
package trigger

import (
	"cmp"
	"errors"
	"time"
	_ "time/tzdata" // a zone that one node accepts must work on all

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/timing"
	"github.com/punctual/punctual/jobs/internal/when"
	"github.com/punctual/punctual/jobs/model"
	"github.com/punctual/punctual/timeutil"
)

// A Plan is a trigger, parsed.
type Plan struct {
	model.Trigger
	timing.Timing
	Exclusions []timeutil.Calendar // of the calendar that it names
}

// NewPlan parses a trigger that has been stored, and so was checked before.
func NewPlan(t model.Trigger) (Plan, *check.FieldError) {
	parsed, fault := timing.Parse(t.Cron, t.Dialect, t.Zone, time.Duration(t.Every))
	return Plan{Trigger: t, Timing: parsed}, fault
}

// Check returns the first fault of a trigger that can be told without a store.
func Check(t model.Trigger) *check.FieldError {
	_, err := t.Describe()
	fault, _ := errors.AsType[*check.FieldError](err)
	return fault
}

// Identity is the part of a trigger that an edit must leave alone for the trigger
// to keep its cursor.
func Identity(t model.Trigger) model.Trigger {
	t.EndAt, t.Limit, t.Priority, t.Calendar, t.Ended = time.Time{}, 0, 0, "", false
	return t
}

// NeverFires is the fault of a new trigger that has no time left.
func (p *Plan) NeverFires(now time.Time) *check.FieldError {
	if when.HasCome(p.EndAt, now) {
		return check.Invalid("endAt", "has passed, so the trigger would never fire")
	}
	field := "at"
	switch {
	case p.Cron != "":
		field = "cron"
	case p.Every != 0:
		field = "every"
	case p.FixedDelay != 0:
		field = "fixedDelay"
	}
	description, _ := p.Describe() // it has been checked
	return check.Invalid(field, "never fires: there is no time left that is %s", description)
}

// Off reports whether the trigger is switched off with the expression "-".
func (p *Plan) Off() bool { return p.Expression != nil && p.Expression.Off() }

// Repeats reports whether the trigger has times of its own after the first.
func (p *Plan) Repeats() bool { return p.Expression != nil || p.Period > 0 }

// startGrace is how long ago StartAt may be and still mean "from now on".
const startGrace = time.Minute

// Begin returns the cursor of a new trigger. A repeating one starts after floor, the latest
// planned time that its job has dealt with, so that no time comes twice.
func (p *Plan) Begin(now, floor time.Time) Cursor {
	c := Cursor{anchor: cmp.Or(p.At, p.StartAt, now.Add(p.Period+time.Duration(p.FixedDelay)))}
	after := now
	if when.HasCome(p.StartAt, now) && now.Sub(p.StartAt) <= startGrace {
		after = p.StartAt.Add(-1)
	}
	if p.Period == 0 && p.Repeats() {
		c.anchor = time.Time{}
	}
	if p.FixedDelay != 0 {
		c.anchor = when.Latest(c.anchor, after.Add(1))
	}
	if p.Ended {
		c.fired = p.Limit
	}
	if p.Ended && !p.At.IsZero() {
		c.anchor = time.Time{}
	}
	p.Seek(&c, when.Latest(after, floor))
	return c
}

// NeedsATime reports whether a new trigger that never fires is a mistake.
func (p *Plan) NeedsATime() bool { return !p.Off() && !p.Ended }

// Seek sets the cursor's next time. A repeating trigger gets its first time after the given
// one. At and a fixed delay keep their time, even if it has passed, unless their bounds or
// their calendar now rule it out.
func (p *Plan) Seek(c *Cursor, after time.Time) {
	switch {
	case p.Limit > 0 && c.fired >= p.Limit:
		c.Next = time.Time{}
	case p.Repeats():
		c.Next = p.rule(c).Next(after.In(p.Location))
	default:
		c.Next = p.allowed(c.anchor)
	}
	c.Next = c.Next.UTC()
	if !c.Next.Before(when.Max) {
		c.Next = time.Time{}
	}
}

// rule gives the times of a repeating trigger. It ignores the errors of timeutil, because
// [Check] has already accepted the arguments.
func (p *Plan) rule(c *Cursor) timeutil.Rule {
	var rule timeutil.Rule = p.Expression
	if p.Period > 0 {
		rule, _ = timeutil.Every(p.Period, c.anchor)
	}
	if !p.EndAt.IsZero() || p.Period == 0 && !p.StartAt.IsZero() {
		rule, _ = timeutil.Between(rule, p.StartAt, p.EndAt)
	}
	rule, _ = timeutil.Except(rule, p.Exclusions...)
	rule, _ = timeutil.In(rule, p.Location)
	return rule
}

// allowed returns t if the trigger's bounds and calendar allow it, and else zero. For a
// fixed delay it moves an excluded t to the end of the exclusion, since the trigger would
// otherwise never fire again.
func (p *Plan) allowed(t time.Time) time.Time {
	if t.IsZero() {
		return t
	}
	included := t
	if len(p.Exclusions) > 0 {
		always, _ := timeutil.Every(time.Nanosecond, t)
		rule, _ := timeutil.Except(always, p.Exclusions...)
		included = rule.Next(t.Add(-1).In(p.Location))
	}
	if p.FixedDelay == 0 && !included.Equal(t) || included.Before(p.StartAt) || !p.EndAt.IsZero() && included.After(p.EndAt) {
		return time.Time{}
	}
	return included
}

// Pass moves the cursor beyond planned. ran says whether that time gets a run. If so, a
// fixed delay waits for the run to end, and if not, it counts from now.
func (p *Plan) Pass(c *Cursor, planned, now time.Time, ran bool) {
	if ran {
		c.fired++
	}
	if !p.Repeats() {
		c.anchor = time.Time{}
	}
	p.Seek(c, planned)
	if p.FixedDelay != 0 {
		c.Awaiting = planned
		if !ran {
			p.Delay(c, now)
		}
	}
}

// Delay starts the wait of a fixed delay.
func (p *Plan) Delay(c *Cursor, now time.Time) {
	c.Awaiting, c.anchor = time.Time{}, now.Add(time.Duration(p.FixedDelay))
	p.Seek(c, now)
}

// Replan works out the cursor's next time again, after the trigger's bounds or calendar have
// changed. A time that is overdue stays if it is still allowed. A repeating trigger gets no
// time at or before floor.
func (p *Plan) Replan(c *Cursor, now, floor time.Time) {
	if when.HasCome(c.Next, now) {
		now = c.Next.Add(-1)
	}
	p.Seek(c, when.Latest(now, floor))
}
