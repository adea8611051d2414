package timeutil

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/punctual/punctual/timeutil/internal/wall"
)

// A Calendar marks times at which nothing should run. See [Except].
type Calendar interface {
	// NextIncluded returns t if the calendar allows it, else the first later
	// time that it allows, or the zero time if there is none.
	NextIncluded(t time.Time) time.Time
}

// maxExclusions ends the search for a time that the calendars allow, since there
// may be none. For a daily rule, that is a search of over 130 years.
const maxExclusions = 50_000

// Except drops the times of a rule that any of the calendars excludes. They
// are skipped, not put off. Calendars read each time in the zone that the rule
// gives it. A rule whose times fall in 50,000 excluded stretches in a row is
// taken to have ended.
func Except(rule Rule, calendars ...Calendar) (Rule, error) {
	if rule == nil {
		return nil, errNilRule
	}
	if slices.Contains(calendars, nil) {
		return nil, invalid("calendar", nil, "a calendar")
	}
	if len(calendars) == 0 {
		return rule, nil
	}
	return filtered{rule, slices.Clone(calendars)}, nil
}

type filtered struct {
	rule      Rule
	calendars []Calendar
}

func (f filtered) Next(after time.Time) time.Time {
	next := f.rule.Next(after)
	for i := 0; i < maxExclusions && !next.IsZero(); i++ {
		resume := next
		for _, calendar := range f.calendars {
			if resume = calendar.NextIncluded(resume); resume.IsZero() {
				return time.Time{}
			}
		}
		if resume.Equal(next) {
			return next
		}
		next = firstFrom(f.rule, resume)
	}
	return time.Time{}
}

func (f filtered) String() string {
	return operand(f.rule) + " except " + join(f.calendars, "; ")
}

// ExcludeDates returns the calendar that excludes whole local days.
func ExcludeDates(dates ...Date) (Calendar, error) {
	dates = slices.Compact(slices.SortedFunc(slices.Values(dates), func(a, b Date) int {
		return cmp.Compare(a.day(), b.day())
	}))
	days := make(map[int64]bool, len(dates))
	for _, date := range dates {
		if err := date.check(); err != nil {
			return nil, err
		}
		days[date.day()] = true
	}
	return excludeDays("on "+join(dates, ", "), func(day int64) bool { return days[day] }), nil
}

// ExcludeYearly returns the calendar that excludes the same local days each year.
func ExcludeYearly(dates ...MonthDay) (Calendar, error) {
	dates = slices.Compact(slices.SortedFunc(slices.Values(dates), func(a, b MonthDay) int {
		return cmp.Or(cmp.Compare(a.Month, b.Month), cmp.Compare(a.Day, b.Day))
	}))
	var days [time.December + 1]uint32
	for _, date := range dates {
		if err := date.check(); err != nil {
			return nil, err
		}
		days[date.Month] |= 1 << date.Day
	}
	if len(dates) == 366 {
		return nil, invalid("dates", "the whole year", "a day left over")
	}
	return excludeDays("yearly on "+join(dates, ", "), func(day int64) bool {
		_, month, dayOfMonth := wall.Date(day)
		return days[month]&(1<<dayOfMonth) != 0
	}), nil
}

// ExcludeWeekdays returns the calendar that excludes one to six local weekdays.
func ExcludeWeekdays(days ...time.Weekday) (Calendar, error) {
	set, err := newWeekdays(days)
	if err != nil {
		return nil, err
	}
	if set == everyDay {
		return nil, invalid("days", "the whole week", "a day left over")
	}
	return excludeDays("on "+set.String(), set.has), nil
}

// ExcludeDailyRange returns the calendar that excludes, each day, the local
// times from from up to but not including to. If to is earlier than from, the
// range runs over midnight.
func ExcludeDailyRange(from, to TimeOfDay) (Calendar, error) {
	if err := cmp.Or(from.check(), to.check()); err != nil {
		return nil, err
	}
	length := (to.seconds() - from.seconds() + wall.Day) % wall.Day
	if length == 0 {
		return nil, invalid("to", to, "a time other than from")
	}
	return &clockCalendar{fmt.Sprintf("from %v to %v", from, to), func(reading int64) int64 {
		_, into := wall.Split(reading - from.seconds())
		return reading + max(0, length-int64(into))
	}}, nil
}

func excludeDays(text string, excluded func(day int64) bool) Calendar {
	return &clockCalendar{text, func(reading int64) int64 {
		day, _ := wall.Split(reading)
		for excluded(day) {
			day++
		}
		return max(reading, day*wall.Day)
	}}
}

// A clockCalendar excludes times by what the local clock shows. included returns
// the first reading, from a given one on, that is not excluded.
type clockCalendar struct {
	text     string
	included wall.PatternFunc
}

func (c *clockCalendar) NextIncluded(t time.Time) time.Time {
	return wall.Showing(c.included, t, t.Location())
}

func (c *clockCalendar) String() string { return c.text }

func join[T any](values []T, separator string) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = fmt.Sprint(value)
	}
	return strings.Join(texts, separator)
}
