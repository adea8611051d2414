package facade

import (
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/timeutil"
	"github.com/punctual/punctual/timeutil/cron"
)

// timing is a task's schedule as the user gave it.
type timing struct {
	kind            kind
	initial, period time.Duration
	rule            timeutil.Rule // for calendar; an instant for onceAt
	guard           time.Duration // added to each of the rule's times
}

type kind uint8

const (
	onceAfter kind = iota
	onceAt
	interval
	fixedDelay
	calendar
)

func after(d time.Duration) timing { return timing{kind: onceAfter, initial: max(d, 0)} }
func every(d time.Duration) timing { return timing{kind: interval, initial: d, period: d} }

func byRule(rule timeutil.Rule) timing {
	if expr, ok := rule.(*cron.Expression); ok && expr == nil {
		rule = nil
	} else if ok && expr.Period() > 0 { // @every names a period, not dates
		return every(expr.Period())
	}
	return timing{kind: calendar, rule: rule}
}

func (s *Schedule) byCron(expr string) (timing, error) {
	rule, err := cron.Parse(expr, cron.WithDialect(s.dialect))
	if err != nil && !errors.Is(err, executor.ErrInvalid) {
		err = fmt.Errorf("%w: %w", executor.ErrInvalid, err)
	}
	return byRule(rule), err
}

func (t timing) repeats() bool { return t.kind >= interval }

func (t timing) String() string {
	switch {
	case t.kind == interval:
		return "every " + t.period.String()
	case t.kind == fixedDelay:
		return t.period.String() + " after each run"
	case t.kind != calendar:
		return "once"
	}
	if stringer, ok := t.rule.(fmt.Stringer); ok {
		return stringer.String()
	}
	return fmt.Sprintf("%T", t.rule)
}

func (t timing) equal(other timing) bool {
	if t.kind != other.kind || t.initial != other.initial || t.period != other.period || t.guard != other.guard {
		return false
	}
	if t.kind == onceAt {
		return t.at().Equal(other.at())
	}
	// Rules come from anywhere, and have no method for this.
	if _, described := t.rule.(fmt.Stringer); described && reflect.TypeOf(t.rule) == reflect.TypeOf(other.rule) {
		return t.String() == other.String()
	}
	return reflect.DeepEqual(t.rule, other.rule)
}

func (t timing) at() time.Time { return time.Time(t.rule.(instant)) }

// instant is the rule of a one-shot: nothing follows its time.
type instant time.Time

func (instant) Next(time.Time) time.Time { return time.Time{} }

// spacing is the rule of an interval, counted from whichever time it is given.
type spacing time.Duration

func (s *spacing) Next(after time.Time) time.Time { return after.Add(s.Period()) }
func (s *spacing) Period() time.Duration          { return time.Duration(*s) }
