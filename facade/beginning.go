package facade

import (
	"fmt"
	"time"

	"github.com/punctual/punctual/internal/argument"
	"github.com/punctual/punctual/internal/clocks"
	"github.com/punctual/punctual/internal/guard"
	"github.com/punctual/punctual/internal/timemath"
	"github.com/punctual/punctual/timeutil"
)

// beginning is where a task starts on a series of planned times.
type beginning struct {
	clocks.When
	gap  time.Duration  // see task.gap
	zone *time.Location // in which its times are shown

	sameSchedule bool // the task was on this series already
	keepsPlace   bool // and it stays at its next time there
	keepsJitter  bool // the series is new, but begins with the time whose jitter the task is waiting out
}

// findBeginning fills in where the task would start if it followed the draft, or says why it cannot.
func (v *view) findBeginning(d *draft, b *beginning) error {
	if d.policy.isShared(d.kind) && v.name() == "" {
		return argument.Invalid("name", `""`, "is not enough under a locker: give a repeating task a Name, or make it Local")
	}
	b.sameSchedule = v.definition != nil && v.follows(&d.timing, d.policy)
	if b.sameSchedule && (v.phase == scheduled || v.phase == awaitingEnd || d.kind == onceAt) {
		b.When, b.gap, b.zone, b.keepsPlace = v.nominal(), v.gap, v.zone, true
		return nil
	}
	atOnce := d.policy.immediately && d.body != nil && !d.kind.repeats()
	return v.firstTime(&d.timing, d.policy, atOnce, b)
}

// follows reports whether the task is on the given schedule already. For a delay the
// answer is always no, so that adding or rescheduling it starts the wait afresh.
func (v *view) follows(t *timing, p *policy) bool {
	if t.kind != v.kind || t.kind == onceAfter || p.isShared(t.kind) != v.isShared(t.kind) || !p.start.Equal(v.start) {
		return false
	}
	dates, own := p.schedule.clocks, v.timing()
	switch t.kind {
	case onceAt:
		return dates.Date(t.at).At == v.next-v.gap
	case byCalendar:
		// Different rules can have the same String. So the new rule is also asked the
		// question that the old one was asked last, and must give the same time.
		answer := t.calendar.in(p.location).Next(v.wallTime(v.next - v.gap))
		return dates.Date(answer).At == v.next && t.calendar.guard == own.calendar.guard && t.String() == own.String()
	}
	return t.initial == own.initial && t.period == own.period
}

// firstTime fills in the first time of a series that starts now. Having none is an error.
// atOnce is for a one-shot that has the option Immediately.
func (v *view) firstTime(t *timing, p *policy, atOnce bool, b *beginning) error {
	b.zone = p.location
	dates, start := p.schedule.clocks, -never
	if !p.start.IsZero() {
		start = dates.Date(p.start).At
	}
	dealtWith := v.readProgress().dealtWith
	from := max(v.now.Wall, dealtWith, start-1) // a calendar's or a grid's first time must be later than this
	switch {
	case t.kind == off:
		return nil
	case t.kind == byCalendar:
		b.keepsJitter = v.isWaitingOutTimeOf(t.calendar.in(p.location)) && start <= v.next
		if b.keepsJitter {
			from = v.next - 1
		}
		at, err := t.calendar.in(p.location).First(v.wallTime(from))
		if err != nil {
			return err
		}
		b.When, b.zone = dates.Date(at), at.Location()
	case t.kind == onceAt:
		b.When, b.zone = dates.Date(t.at), t.at.Location()
		from = b.At
	case t.kind.repeats() && !p.start.IsZero():
		if start == v.now.Wall && start > dealtWith { // StartAt(now) means a run now
			from = start - 1
		}
		b.When = dates.Date(onGrid(p.start, t.period, v.wallTime(from)))
	case t.kind == interval && p.isShared(t.kind): // replicas agree on a grid that starts at the epoch
		if t.initial != t.period { // the user has asked for a first wait, so take no time of the grid before its end
			from = max(from, timemath.Add(v.now.Wall, t.initial-1))
		}
		b.When = dates.Date(onGrid(time.Unix(0, 0), t.period, v.wallTime(from)))
	default:
		b.When = v.after(t.initial)
	}
	if atOnce {
		b.When = v.after(0)
	} else if v.now.WallAt(b.When) < start {
		b.When = clocks.When{At: start, Wall: true}
	}
	b.gap = t.period
	if t.kind == byCalendar || t.kind == onceAt {
		b.gap = b.At - from
	}
	if v.untilEnd(b.When, p) < 0 {
		err := argument.Invalid("EndAt", p.end.Format(time.RFC3339), "is before the first run")
		return fmt.Errorf("%w, so the task %w", err, guard.ErrNeverFires)
	}
	return nil
}

// isWaitingOutTimeOf reports whether the task is in the guard delay or the jitter of a time
// that is also the latest time of a new rule. That rule must then begin with it, or its run would be lost.
func (v *view) isWaitingOutTimeOf(rule *guard.Rule) bool {
	if v.phase != scheduled || v.kind != byCalendar || v.next > v.now.Wall || v.isDue() {
		return false
	}
	nominal := v.wallTime(v.next)
	following := rule.Next(nominal)
	return rule.Next(nominal.Add(-1)).Equal(nominal) && (following.IsZero() || following.After(v.wallTime(v.now.Wall)))
}

// onGrid returns the first time after the given one that is a whole number of periods from origin.
func onGrid(origin time.Time, period time.Duration, after time.Time) time.Time {
	grid, _ := timeutil.Every(period, origin) // the period has been checked
	return grid.Next(after)
}

// in returns the calendar's rule made safe to call. It sees times in the given location.
func (c *calendar) in(location *time.Location) *guard.Rule {
	return &guard.Rule{Rule: c.rule, Location: location}
}

// beginAgain plans a task's wall times from the present, after the wall clock was set far back.
func (e *edit) beginAgain() {
	if e.phase != scheduled || !e.onWall || !e.kind.repeats() {
		return
	}
	e.editProgress().dealtWith = -never
	var b beginning
	if err := e.firstTime(e.timing(), e.policy, false, &b); err == nil {
		e.setNext(b.When, b.gap)
	} else {
		e.phase = exhausted
	}
}
