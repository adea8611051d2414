package timeutil

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/punctual/punctual/timeutil/internal/wall"
)

// LastDay, given to [Monthly], is the last day of each month. LastDay-1 is the
// day before it, and so on.
const LastDay = -1

// maxInterval bounds the n of "every n days", weeks or months.
const maxInterval = 10_000

var hourly = newClockRule("hourly", everyDay, 0, wall.Day-1, wall.Hour)

// Hourly returns the rule of each local top of the hour.
func Hourly() Rule { return hourly }

// AlignedMinutes returns the rule of the local times whose minutes since
// midnight are a multiple of n, from 1 to 1440. The count restarts each day.
func AlignedMinutes(n int) (Rule, error) {
	if err := checkRange("n", n, 1, 24*60); err != nil {
		return nil, err
	}
	text := "every " + count(n, "minute") + " from midnight"
	return newClockRule(text, everyDay, 0, wall.Day-1, int64(n)*wall.Minute), nil
}

// Daily returns the rule of one local time each day. Hour 24 means 0.
func Daily(hour, min, sec int) (Rule, error) {
	return onceOn("daily", everyDay, TimeOfDay{hour, min, sec})
}

// Weekly returns the rule of one local time on each of the given weekdays.
func Weekly(at TimeOfDay, days ...time.Weekday) (Rule, error) {
	set, err := newWeekdays(days)
	if err != nil {
		return nil, err
	}
	return onceOn("every "+set.String(), set, at)
}

// Monthly returns the rule of one local time on each of the given days of the
// month: 1 to 31, or [LastDay] and below to count from the end. A month that
// lacks a day has no time for it.
func Monthly(at TimeOfDay, days ...int) (Rule, error) {
	if len(days) == 0 {
		return nil, invalid("days", "empty", "at least one day of the month")
	}
	days = slices.Compact(slices.Sorted(slices.Values(days)))
	names := make([]string, len(days))
	for i, day := range days {
		switch {
		case day == 0 || day < -31 || day > 31:
			return nil, invalid("day", day, "1 to 31, or -1 (LastDay) to -31")
		case day > 0:
			names[i] = fmt.Sprint("day ", day)
		case day == LastDay:
			names[i] = "the last day"
		default:
			names[i] = count(LastDay-day, "day") + " before the last"
		}
	}
	return onceOn("monthly on "+strings.Join(names, ", "), monthDays(days), at)
}

// EveryDays returns the rule of one local time on start and every n-th day
// after it. n is from 1 to 10,000, as in [EveryWeeks] and [EveryMonths].
func EveryDays(n int, start Date, at TimeOfDay) (Rule, error) {
	return onceEvery(n, "day", start, at, dayInterval{start.day(), int64(n)})
}

// EveryWeeks returns the rule of one local time on start and on the same
// weekday of every n-th week after it.
func EveryWeeks(n int, start Date, at TimeOfDay) (Rule, error) {
	return onceEvery(n, "week", start, at, dayInterval{start.day(), 7 * int64(n)})
}

// EveryMonths returns the rule of one local time on start and on the same day
// of every n-th month after it. A month too short for that day uses its last:
// from 31 January come 28 February and then 31 March.
func EveryMonths(n int, start Date, at TimeOfDay) (Rule, error) {
	return onceEvery(n, "month", start, at, monthInterval{start, int64(n)})
}

// DailyWindow returns the rule of the local times from, from + interval and so
// on, up to and including to, on the given weekdays or, with none, every day.
// If to is earlier than from, the window closes on the day after it opens. The
// interval is a whole number of seconds, up to 24 hours.
func DailyWindow(interval time.Duration, from, to TimeOfDay, days ...time.Weekday) (Rule, error) {
	if interval <= 0 || interval > 24*time.Hour || interval%time.Second != 0 {
		return nil, invalid("interval", interval, "whole seconds, from 1s to 24h")
	}
	if err := cmp.Or(from.check(), to.check()); err != nil {
		return nil, err
	}
	first, last := from.seconds(), to.seconds()
	if first == last {
		return nil, invalid("to", to, "a time other than from; a whole day is 00:00 to 23:59:59")
	}
	if last < first {
		last += wall.Day
	}
	set, text := everyDay, fmt.Sprintf("every %v from %v to %v", interval, from, to)
	if len(days) > 0 {
		var err error
		if set, err = newWeekdays(days); err != nil {
			return nil, err
		}
		text += " on " + set.String()
	}
	return newClockRule(text, set, first, last, int64(interval/time.Second)), nil
}

func onceEvery(n int, unit string, start Date, at TimeOfDay, days daySet) (Rule, error) {
	if err := cmp.Or(checkRange("n", n, 1, maxInterval), start.check()); err != nil {
		return nil, err
	}
	return onceOn(fmt.Sprintf("every %s from %v", count(n, unit), start), days, at)
}

func onceOn(text string, days daySet, at TimeOfDay) (Rule, error) {
	if err := at.check(); err != nil {
		return nil, err
	}
	return newClockRule(text+" at "+at.String(), days, at.seconds(), at.seconds(), wall.Day), nil
}

func count(n int, unit string) string {
	if n == 1 {
		return "1 " + unit
	}
	return fmt.Sprintf("%d %ss", n, unit)
}

// A clockRule fires at evenly spaced readings of the wall clock on some days.
type clockRule struct {
	text              string
	days              daySet
	first, last, step int64 // in seconds; last is over a day if the window runs past midnight
	hours             wall.Hours
}

func newClockRule(text string, days daySet, first, limit, step int64) *clockRule {
	r := &clockRule{text: text, days: days, first: first, last: limit - (limit-first)%step, step: step}
	for at := first; at <= r.last; at = onGrid(first, step, (at/wall.Hour+1)*wall.Hour) {
		r.hours |= 1 << (at / wall.Hour % 24)
	}
	return r
}

func (r *clockRule) Next(after time.Time) time.Time {
	return wall.Next(r, r.hours, after, after.Location())
}

// First implements [wall.Pattern].
func (r *clockRule) First(from int64) int64 {
	// finished is the latest day whose readings all lie before from.
	finished, _ := wall.Split(from - r.last - 1)
	return onGrid(r.days.first(finished+1)*wall.Day+r.first, r.step, from)
}

func (r *clockRule) String() string { return r.text }
