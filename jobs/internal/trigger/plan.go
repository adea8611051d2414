package trigger

import (
	"cmp"
	"errors"
	"time"
	_ "time/tzdata" // a zone that one node accepts must work on all

	"github.com/punctual/punctual/internal/human"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
	"github.com/punctual/punctual/timeutil"
	"github.com/punctual/punctual/timeutil/cron"
)

// A Plan is a trigger, parsed.
type Plan struct {
	Spec
	Location   *time.Location
	expression *cron.Expression // nil unless the times come from cron fields
	period     time.Duration    // of Every, or of cron's "@every"
	Exclusions []timeutil.Calendar
}

func NewPlan(t Spec) (Plan, *check.FieldError) {
	p := Plan{Spec: t, period: t.Every}
	fault := t.check()
	if fault == nil {
		p.Location, fault = loadZone(t.Zone)
	}
	if fault == nil && t.Cron != "" {
		fault = p.parseCron()
	}
	return p, fault
}

func (p *Plan) parseCron() *check.FieldError {
	dialect, err := cron.ParseDialect(p.Dialect)
	if err != nil {
		return check.Invalid("dialect", "%w", err)
	}
	expression, err := cron.Parse(p.Cron, cron.WithDialect(dialect))
	if ambiguous, ok := errors.AsType[*cron.AmbiguousError](err); ok {
		const advice = `set the trigger's dialect to "spring" or "quartz", or name the weekdays, as in MON`
		return check.Invalid("cron", "%w", check.Refuse(err, "%s; %s", ambiguous.Meanings(), advice))
	}
	if err != nil {
		return check.Invalid("cron", "%w", err)
	}
	if named := expression.Location(); named != nil {
		if named == time.Local {
			return check.Invalid("cron", localZone)
		}
		if p.Zone != "" && named.String() != p.Location.String() {
			return check.Invalid("zone", "is %s, but the expression names %s", p.Zone, named)
		}
		p.Location = named
	}
	p.period = expression.Period()
	if p.period == 0 {
		p.expression = expression
	}
	return check.Duration("cron", p.period)
}

const localZone = "the zone Local differs from node to node: give an IANA name, such as Europe/Berlin"

func loadZone(name string) (*time.Location, *check.FieldError) {
	if name == "" {
		return time.UTC, nil
	}
	zone, err := human.Zone(name)
	if err != nil {
		return nil, check.Invalid("zone", "%w", err)
	}
	if zone == time.Local {
		return nil, check.Invalid("zone", localZone)
	}
	return zone, nil
}

// Off reports whether the trigger is switched off with the expression "-".
func (p *Plan) Off() bool { return p.expression != nil && p.expression.Off() }

// Repeats reports whether the trigger has times of its own after the first.
func (p *Plan) Repeats() bool { return p.expression != nil || p.period > 0 }

// startGrace is how long ago StartAt may be and still mean "from now on".
const startGrace = time.Minute

// Begin returns the cursor of a new trigger. A repeating one has no time up to floor.
func (p *Plan) Begin(now, floor time.Time) Cursor {
	c := Cursor{anchor: cmp.Or(p.At, p.StartAt, now.Add(p.period+p.FixedDelay))}
	after := now
	if when.HasCome(p.StartAt, now) && now.Sub(p.StartAt) <= startGrace {
		after = p.StartAt.Add(-1)
	}
	if p.period == 0 && p.Repeats() {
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

// Seek moves a repeating trigger to its first time after the given one. The
// other kinds keep their time, however late, if they still allow it.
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
	if !c.Next.Before(storage.MaxTime) {
		c.Next = time.Time{}
	}
}

// rule gives the times of a repeating trigger. It ignores the errors of
// arguments that check has passed.
func (p *Plan) rule(c *Cursor) timeutil.Rule {
	var rule timeutil.Rule = p.expression
	if p.period > 0 {
		rule, _ = timeutil.Every(p.period, c.anchor)
	}
	if !p.EndAt.IsZero() || p.period == 0 && !p.StartAt.IsZero() {
		rule, _ = timeutil.Between(rule, p.StartAt, p.EndAt)
	}
	rule, _ = timeutil.Except(rule, p.Exclusions...)
	rule, _ = timeutil.In(rule, p.Location)
	return rule
}

// allowed returns t if the trigger may fire then, else zero. A fixed delay
// would never go on if its time were left out, so it waits instead.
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

// Pass moves the cursor beyond planned, which got a run or was let go at now.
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
	c.Awaiting, c.anchor = time.Time{}, now.Add(p.FixedDelay)
	p.Seek(c, now)
}

// Replan applies new bounds or exclusions, and keeps a time that is overdue.
func (p *Plan) Replan(c *Cursor, now, floor time.Time) {
	if when.HasCome(c.Next, now) {
		now = c.Next.Add(-1)
	}
	p.Seek(c, when.Latest(now, floor))
}
