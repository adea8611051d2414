package jobs

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // a zone that one node accepts must work on all

	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/timeutil"
	"github.com/punctual/punctual/timeutil/cron"
)

// A plan is a trigger, parsed.
type plan struct {
	Trigger
	zone       *time.Location
	expression *cron.Expression // nil unless the times come from cron fields
	period     time.Duration    // of Every, or of cron's "@every"
	exclusions []timeutil.Calendar
}

func newPlan(t Trigger) (plan, *FieldError) {
	p := plan{Trigger: t, period: time.Duration(t.Every)}
	fault := t.check()
	if fault == nil {
		p.zone, fault = loadZone(t.Zone)
	}
	if fault == nil && t.Cron != "" {
		fault = p.parseCron()
	}
	return p, fault
}

func (p *plan) parseCron() *FieldError {
	dialect, err := cron.ParseDialect(p.Dialect)
	if err != nil {
		return invalid("dialect", "%w", err)
	}
	expression, err := cron.Parse(p.Cron, cron.WithDialect(dialect))
	if err != nil {
		return invalid("cron", "%w", err)
	}
	if named := expression.Location(); named != nil {
		if named == time.Local {
			return invalid("cron", localZone)
		}
		if p.Zone != "" && named.String() != p.Zone {
			return invalid("zone", "is %s, but the expression names %s", p.Zone, named)
		}
		p.zone = named
	}
	if p.period = expression.Period(); p.period == 0 {
		p.expression = expression
	}
	return checkDuration("cron", Duration(p.period))
}

const localZone = "the zone Local differs from node to node: give an IANA name, such as Europe/Berlin"

var zones sync.Map // name to *time.Location, as loading one reads a file

func loadZone(name string) (*time.Location, *FieldError) {
	if name == "" || strings.EqualFold(name, "UTC") {
		return time.UTC, nil
	}
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, invalid("zone", "%.40q is unknown: give an IANA name with its capitals, such as Europe/Berlin", name)
	}
	if zone == time.Local {
		return nil, invalid("zone", localZone)
	}
	zones.Store(name, zone)
	return zone, nil
}

// A cursor is how far a trigger has come.
type cursor struct {
	next     time.Time // zero if there is none
	anchor   time.Time // where an interval counts from; the one time of the other kinds, until it is used
	awaiting time.Time // the planned time of the run that a fixed delay waits for
	fired    int
}

func (p *plan) repeats() bool { return p.expression != nil || p.period > 0 }

// startGrace is how long ago StartAt may be and still mean "from now on".
const startGrace = time.Minute

// begin returns the cursor of a new trigger. A repeating one has no time up to floor.
func (p *plan) begin(now, floor time.Time) cursor {
	c := cursor{anchor: cmp.Or(p.At, p.StartAt, now.Add(p.period+time.Duration(p.FixedDelay)))}
	after := now
	if hasCome(p.StartAt, now) && now.Sub(p.StartAt) <= startGrace {
		after = p.StartAt.Add(-1)
	}
	if p.period == 0 && p.repeats() {
		c.anchor = time.Time{}
	}
	if p.FixedDelay != 0 {
		c.anchor = latest(c.anchor, after.Add(1))
	}
	p.seek(&c, latest(after, floor))
	return c
}

// seek moves a repeating trigger to its first time after the given one. The
// other kinds keep their time, however late, if they still allow it.
func (p *plan) seek(c *cursor, after time.Time) {
	switch {
	case p.Limit > 0 && c.fired >= p.Limit:
		c.next = time.Time{}
	case p.repeats():
		c.next = p.rule(c).Next(after.In(p.zone))
	default:
		c.next = p.allowed(c.anchor)
	}
	if c.next = c.next.UTC(); !c.next.Before(storage.MaxTime) {
		c.next = time.Time{}
	}
}

// rule gives the times of a repeating trigger. It ignores the errors of
// arguments that check has passed.
func (p *plan) rule(c *cursor) timeutil.Rule {
	var rule timeutil.Rule = p.expression
	if p.period > 0 {
		rule, _ = timeutil.Every(p.period, c.anchor)
	}
	if !p.EndAt.IsZero() || p.period == 0 && !p.StartAt.IsZero() {
		rule, _ = timeutil.Between(rule, p.StartAt, p.EndAt)
	}
	rule, _ = timeutil.Except(rule, p.exclusions...)
	rule, _ = timeutil.In(rule, p.zone)
	return rule
}

// allowed returns t if the trigger may fire then, else zero. A fixed delay
// would never go on if its time were left out, so it waits instead.
func (p *plan) allowed(t time.Time) time.Time {
	if t.IsZero() {
		return t
	}
	included := t
	if len(p.exclusions) > 0 {
		always, _ := timeutil.Every(time.Nanosecond, t)
		rule, _ := timeutil.Except(always, p.exclusions...)
		included = rule.Next(t.Add(-1).In(p.zone))
	}
	if p.FixedDelay == 0 && !included.Equal(t) || included.Before(p.StartAt) || !p.EndAt.IsZero() && included.After(p.EndAt) {
		return time.Time{}
	}
	return included
}

// pass moves the cursor beyond planned, which got a run or was let go at now.
func (p *plan) pass(c *cursor, planned, now time.Time, ran bool) {
	if ran {
		c.fired++
	}
	if !p.repeats() {
		c.anchor = time.Time{}
	}
	p.seek(c, planned)
	if p.FixedDelay != 0 {
		if c.awaiting = planned; !ran {
			p.delay(c, now)
		}
	}
}

// delay starts the wait of a fixed delay.
func (p *plan) delay(c *cursor, now time.Time) {
	c.awaiting, c.anchor = time.Time{}, now.Add(time.Duration(p.FixedDelay))
	p.seek(c, now)
}

// replan applies new bounds or exclusions, and keeps a time that is overdue.
func (p *plan) replan(c *cursor, now, floor time.Time) {
	if hasCome(c.next, now) {
		now = c.next.Add(-1)
	}
	p.seek(c, latest(now, floor))
}

// timing is the part of a trigger that must stay the same for it to keep its cursor.
func (t Trigger) timing() Trigger {
	t.EndAt, t.Limit, t.Priority, t.Calendar = time.Time{}, 0, 0, ""
	return t
}

func (p *plan) describe() string {
	var text string
	switch {
	case p.expression != nil:
		text = fmt.Sprintf("%s (%s)", p.expression.Describe(), p.zone)
	case p.period > 0:
		text = "every " + Duration(p.period).String()
	case p.FixedDelay != 0:
		text = p.FixedDelay.String() + " after each run ends"
	default:
		text = "once, at " + p.format(p.At)
	}
	if !p.StartAt.IsZero() {
		text += ", from " + p.format(p.StartAt)
	}
	if !p.EndAt.IsZero() {
		text += ", until " + p.format(p.EndAt)
	}
	if p.Limit > 0 {
		text += fmt.Sprintf(", stopping after run %d", p.Limit)
	}
	if p.Calendar != "" {
		text += fmt.Sprintf(", except the times in calendar %q", p.Calendar)
	}
	return text
}

func (p *plan) format(t time.Time) string { return t.In(p.zone).Format("2006-01-02 15:04:05 MST") }

// encodeCursors writes "next,anchor,awaiting,fired;" for each. It is not JSON
// because every run reads and writes it twice.
func encodeCursors(cursors []cursor) string {
	var text []byte
	for _, c := range cursors {
		for _, t := range [...]time.Time{c.next, c.anchor, c.awaiting} {
			if !t.IsZero() {
				text = strconv.AppendInt(text, t.UnixNano(), 10)
			}
			text = append(text, ',')
		}
		text = append(strconv.AppendInt(text, int64(c.fired), 10), ';')
	}
	return string(text)
}

func decodeCursors(text string, n int) []cursor {
	cursors := make([]cursor, n)
	for i := range cursors {
		var field string
		c := &cursors[i]
		for _, t := range [...]*time.Time{&c.next, &c.anchor, &c.awaiting} {
			if field, text, _ = strings.Cut(text, ","); field != "" {
				nanos, _ := strconv.ParseInt(field, 10, 64)
				*t = time.Unix(0, nanos).UTC()
			}
		}
		field, text, _ = strings.Cut(text, ";")
		c.fired, _ = strconv.Atoi(field)
	}
	return cursors
}
