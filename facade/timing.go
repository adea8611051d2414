package facade

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/timeutil"
	"github.com/punctual/punctual/timeutil/cron"
)

// timing is a task's schedule as the user gave it.
type timing struct {
	kind            kind
	guard           uint8 // seconds added to each of the rule's times
	atOnce          bool  // a one-shot that has the option Immediately
	initial, period time.Duration
	rule            timeutil.Rule // for calendar and off
	at              time.Time     // for onceAt

	// latest is the last definition made for a rule that tasks share, so that they can share that too.
	latest *atomic.Pointer[definition]
}

type kind uint8

const (
	onceAfter kind = iota
	onceAt
	interval
	fixedDelay
	calendar
	off // cron's "-": it runs only when asked to
)

func (k kind) repeats() bool { return k >= interval }

func after(d time.Duration) *timing { return &timing{kind: onceAfter, initial: max(d, 0)} }
func every(d time.Duration) *timing { return &timing{kind: interval, initial: d, period: d} }

func byRule(rule timeutil.Rule) timing {
	switch expr, isCron := rule.(*cron.Expression); {
	case !isCron:
	case expr == nil:
		rule = nil
	case expr.Off():
		return timing{kind: off, rule: rule}
	case expr.Period() > 0: // @every names a period, not dates
		return *every(expr.Period())
	}
	return timing{kind: calendar, rule: rule}
}

// sharing is byRule for a rule that the schedule remembers, with its guard in seconds.
func (s *Schedule) sharing(rule timeutil.Rule, guard uint8) *timing {
	t := byRule(rule)
	t.latest = new(atomic.Pointer[definition])
	if !s.noGuard {
		t.guard = guard
	}
	return &t
}

func (s *Schedule) byCron(expr string) (*timing, error) {
	return s.crons.Get(expr, func() (*timing, error) {
		rule, err := cron.Parse(expr, cron.WithDialect(s.dialect))
		if err != nil && !errors.Is(err, executor.ErrInvalid) {
			err = fmt.Errorf("%w: %w", executor.ErrInvalid, err)
		}
		return s.sharing(rule, 0), err
	})
}

// timing returns the schedule of a task that repeats.
func (t *task) timing() timing {
	timing := timing{kind: t.kind, guard: t.guard, rule: t.rule}
	if t.kind == interval || t.kind == fixedDelay {
		timing.initial, timing.period = t.span+t.lead, t.span
	}
	return timing
}

func (t timing) String() string {
	switch {
	case t.kind == interval:
		return "every " + t.period.String()
	case t.kind == fixedDelay:
		return t.period.String() + " after each run"
	case !t.kind.repeats():
		return "once"
	}
	if stringer, ok := t.rule.(fmt.Stringer); ok {
		return stringer.String()
	}
	return fmt.Sprintf("%T", t.rule)
}

// oneDate is the rule of a one-shot: nothing follows its time.
type oneDate time.Time

func (oneDate) Next(time.Time) time.Time { return time.Time{} }
