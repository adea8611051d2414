package timeutil

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/punctual/punctual/timeutil/internal/wall"
)

// In binds a rule to a zone: it is read there, whatever the zone of Next's
// argument. A rule that is already bound keeps its own zone.
func In(rule Rule, loc *time.Location) (Rule, error) {
	if rule == nil {
		return nil, errNilRule
	}
	if loc == nil {
		return nil, invalid("loc", nil, "a zone")
	}
	return zoned{rule, loc}, nil
}

var errNilRule = invalid("rule", nil, "a rule")

type zoned struct {
	rule Rule
	loc  *time.Location
}

func (z zoned) Next(after time.Time) time.Time { return z.rule.Next(after.In(z.loc)) }
func (z zoned) Period() time.Duration          { return period(z.rule) }

func (z zoned) String() string { return operand(z.rule) + " in " + wall.ZoneName(z.loc) }

// Between keeps the times of a rule from start to end, both included. A zero
// start or end leaves that side open.
func Between(rule Rule, start, end time.Time) (Rule, error) {
	if rule == nil {
		return nil, errNilRule
	}
	if !end.IsZero() && end.Before(start) {
		return nil, invalid("end", end.Format(time.RFC3339Nano), "no earlier than start, "+start.Format(time.RFC3339Nano))
	}
	return bounded{rule, start.UTC(), end.UTC()}, nil
}

type bounded struct {
	rule       Rule
	start, end time.Time
}

func (b bounded) Next(after time.Time) time.Time {
	var next time.Time
	if after.Before(b.start) {
		next = firstFrom(b.rule, b.start.In(after.Location()))
	} else {
		next = b.rule.Next(after)
	}
	if !b.end.IsZero() && next.After(b.end) {
		return time.Time{}
	}
	return next
}

func (b bounded) String() string {
	text := operand(b.rule)
	if !b.start.IsZero() {
		text += " starting " + b.start.Format(time.RFC3339Nano)
	}
	if !b.end.IsZero() {
		text += " until " + b.end.Format(time.RFC3339Nano)
	}
	return text
}

// Union returns the rule of all the times of the given rules. A time that
// several share comes once. It refuses cron's "@every", which has no times of
// its own but counts from the previous one: use [Every].
func Union(rules ...Rule) (Rule, error) {
	if len(rules) == 0 {
		return nil, invalid("rules", "empty", "at least one rule")
	}
	for _, rule := range rules {
		if rule == nil {
			return nil, errNilRule
		}
		if floats(rule) {
			return nil, invalid("rule", rule, "one with times of its own, such as Every(period, start)")
		}
	}
	return union(slices.Clone(rules)), nil
}

type union []Rule

func (u union) Next(after time.Time) (first time.Time) {
	for _, rule := range u {
		if next := rule.Next(after); !next.IsZero() && (first.IsZero() || next.Before(first)) {
			first = next
		}
	}
	return first
}

func (u union) String() string {
	texts := make([]string, len(u))
	for i, rule := range u {
		texts[i] = operand(rule)
	}
	return strings.Join(texts, " and ")
}

// operand returns a rule's text in brackets, for the String of a rule that wraps it.
func operand(rule Rule) string {
	if text, ok := rule.(fmt.Stringer); ok {
		return "(" + text.String() + ")"
	}
	return fmt.Sprintf("(%T %+[1]v)", rule)
}

func period(rule Rule) time.Duration {
	if even, ok := rule.(interface{ Period() time.Duration }); ok {
		return even.Period()
	}
	return 0
}

// floats reports whether a rule has no fixed times, as with cron's @every: Next
// just adds the period to its argument. It finds out by asking about two instants
// a nanosecond apart.
func floats(rule Rule) bool {
	p := period(rule)
	a, b := time.Unix(0, 0), time.Unix(0, 1)
	return p > 1 && rule.Next(a).Sub(a) == p && rule.Next(b).Sub(b) == p
}

// firstFrom returns the rule's first time at or after t.
func firstFrom(rule Rule, t time.Time) time.Time {
	if floats(rule) {
		return t
	}
	return rule.Next(t.Add(-1))
}
