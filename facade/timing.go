package facade

import (
	"errors"
	"fmt"
	"time"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/internal/memo"
	"github.com/punctual/punctual/timeutil"
	"github.com/punctual/punctual/timeutil/cron"
)

// timing is a task's schedule as the user gave it.
type timing struct {
	kind     kind
	initial  time.Duration // the wait for the first run of a delay, an interval or a fixed delay
	period   time.Duration
	calendar *calendar // for byCalendar and off
	at       time.Time // for onceAt
}

type kind uint8

const (
	onceAfter kind = iota
	onceAt
	interval
	fixedDelay
	byCalendar
	off // cron's "-": it runs only when asked to
)

func (k kind) repeats() bool { return k >= interval }

// calendar is a rule that gives wall times.
type calendar struct {
	rule  timeutil.Rule
	guard time.Duration // the guard delay, which is added to each of the rule's times

	// definitions are those that have this calendar. It is nil unless the schedule
	// remembers the calendar, and so gives it to many tasks.
	definitions *memo.Table[definition, definition]
}

func after(d time.Duration) *timing { return &timing{kind: onceAfter, initial: max(d, 0)} }
func every(d time.Duration) *timing { return &timing{kind: interval, initial: d, period: d} }

func byRule(rule timeutil.Rule) *timing {
	switch expr, isCron := rule.(*cron.Expression); {
	case !isCron:
	case expr == nil:
		rule = nil // a nil pointer is refused as a nil rule is, in firstTime
	case expr.Off():
		return &timing{kind: off, calendar: &calendar{rule: rule}}
	case expr.Period() > 0: // @every names a period, not dates
		return every(expr.Period())
	}
	return &timing{kind: byCalendar, calendar: &calendar{rule: rule}}
}

// toRemember is byRule with a guard delay, for a timing that the schedule keeps and gives
// to many tasks. Its calendar gets a table, so that those tasks can share definitions too.
func (s *Schedule) toRemember(rule timeutil.Rule, guard time.Duration) timing {
	if s.noGuard {
		guard = 0
	}
	t := byRule(rule)
	if t.calendar != nil {
		t.calendar.guard, t.calendar.definitions = guard, new(memo.Table[definition, definition])
	}
	return *t
}

func (s *Schedule) byCron(expr string) (*timing, error) {
	return s.crons.Get(expr, func() (timing, error) {
		rule, err := cron.Parse(expr, cron.WithDialect(s.dialect))
		if err != nil && !errors.Is(err, executor.ErrInvalid) {
			err = fmt.Errorf("%w: %w", executor.ErrInvalid, err)
		}
		return s.toRemember(rule, 0), err
	})
}

// timing returns the task's schedule. For a one-shot it has only the kind.
func (t *task) timing() *timing {
	if t.kind == interval || t.kind == fixedDelay {
		return &timing{kind: t.kind, initial: t.gap + t.lead, period: t.gap}
	}
	return &timing{kind: t.kind, calendar: t.calendar}
}

func (t *timing) String() string {
	switch {
	case t.kind == interval:
		return "every " + t.period.String()
	case t.kind == fixedDelay:
		return t.period.String() + " after each run"
	case !t.kind.repeats():
		return "once"
	}
	if stringer, ok := t.calendar.rule.(fmt.Stringer); ok {
		return stringer.String()
	}
	return fmt.Sprintf("%T", t.calendar.rule)
}

// oneDate is the rule of a one-shot: nothing follows its time. As a task's calendar,
// it keeps a date that is too far away for task.next.
type oneDate time.Time

func (oneDate) Next(time.Time) time.Time { return time.Time{} }

// spacing is the rule of an interval, counted from whichever time it is given.
type spacing time.Duration

func (s *spacing) Next(after time.Time) time.Time { return after.Add(s.Period()) }
func (s *spacing) Period() time.Duration          { return time.Duration(*s) }
