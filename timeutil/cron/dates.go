package cron

import (
	"time"

	"github.com/punctual/punctual/timeutil/internal/wall"
)

const (
	minYear, maxYear = 1970, 2199

	allDays     set = 1<<32 - 2
	allMonths   set = 1<<13 - 2
	allWeekdays set = 1<<7 - 1

	// patience is how many years ahead the search for a matching day looks. The
	// rarest match is a given weekday on 29 February: across 2100, it takes 40 years.
	patience = 40
)

// dates are the days on which an expression fires. There is a set for each form
// that the day and weekday fields can take, and its comment shows that form.
type dates struct {
	days           set // 15
	fromEnd        set // L-n, with L as 0
	nearest        set // 15W
	nearestFromEnd set // L-nW, with LW as 0

	weekdays     set // by time.Weekday
	lastWeekdays set // FRIL
	nthWeekdays  set // FRI#n, as 7*(n-1) + weekday

	months   set
	years    [4]set // from minYear
	hasYears bool

	either          bool // a date need match only one of the day and weekday fields, as in a crontab
	skipFinalSunday bool // as in Spring, nW does not fire if day n is a Sunday and the month's last day
	daily           bool // every day matches
}

// first returns the earliest matching day at or after from, or wall.Never. Days
// are counted from 1970-01-01, as in package wall.
func (s *dates) first(from int64) int64 {
	if s.daily {
		return from
	}
	year, month, day := wall.Date(from)
	start := from - int64(day-1) // of the month
	lastYear := year + patience
	if s.hasYears {
		lastYear = maxYear
	}
	for year <= lastYear {
		wanted := s.hasYear(year)
		if wanted && s.months.has(int(month)) {
			length := wall.DaysIn(year, month)
			if day = s.inMonth(length, wall.Weekday(start)).from(day); day <= length {
				return start + int64(day-1)
			}
		}
		next := s.months.from(int(month) + 1)
		if !wanted || next > 12 {
			year, next = year+1, s.months.least()
		}
		month, day = time.Month(next), 1
		start = wall.DayOf(year, month, 1)
	}
	return wall.Never
}

func (s *dates) has(day int64) bool {
	year, month, n := wall.Date(day)
	return s.hasYear(year) && s.months.has(int(month)) &&
		s.inMonth(wall.DaysIn(year, month), wall.Weekday(day-int64(n-1))).has(n)
}

func (s *dates) hasYear(year int) bool {
	n := year - minYear
	return !s.hasYears || year >= minYear && year <= maxYear && s.years[n/64].has(n%64)
}

// inMonth returns the matching days of a month with that length and first weekday.
func (s *dates) inMonth(length int, first time.Weekday) set {
	byDay, byWeekday := s.days, everyWeek(s.weekdays, first)
	if s.fromEnd|s.nearest|s.nearestFromEnd != 0 {
		byDay |= s.specialDays(length, first)
	}
	if s.lastWeekdays != 0 {
		byWeekday |= everyWeek(s.lastWeekdays, first) & (allWeekdays << uint(length-6))
	}
	for nth, week := s.nthWeekdays, allWeekdays<<1; nth != 0; nth, week = nth>>7, week<<7 {
		byWeekday |= everyWeek(nth&allWeekdays, first) & week
	}
	month := set(2)<<uint(length) - 2
	if s.either {
		return (byDay | byWeekday) & month
	}
	return byDay & byWeekday & month
}

// everyWeek returns the days, from 1 to 35, that fall on the given weekdays.
// first is the weekday of day 1.
func everyWeek(weekdays set, first time.Weekday) set {
	// Rotate the week so that it starts at day 1. Multiplying then lays five copies end to end.
	const fiveWeeks = 1<<1 | 1<<8 | 1<<15 | 1<<22 | 1<<29
	return (weekdays | weekdays<<7) >> uint(first) & allWeekdays * fiveWeeks
}

// specialDays returns the days that the L and W forms of the day field mean in a month.
func (s *dates) specialDays(length int, first time.Weekday) set {
	days := countBack(s.fromEnd, length)
	named := s.nearest & (set(2)<<uint(length) - 1)
	if s.skipFinalSunday && (int(first)+length-1)%7 == int(time.Sunday) {
		named &^= 1 << uint(length)
	}
	for rest := named | countBack(s.nearestFromEnd, length); rest != 0; rest &= rest - 1 {
		days |= 1 << uint(nearestWeekday(rest.least(), length, first))
	}
	return days
}

// countBack turns distances from the month's last day into days.
func countBack(distances set, length int) (days set) {
	for ; distances != 0 && distances.least() < length; distances &= distances - 1 {
		days |= 1 << uint(length-distances.least())
	}
	return days
}

// nearestWeekday returns the Monday-to-Friday day of the month nearest to day.
func nearestWeekday(day, length int, first time.Weekday) int {
	switch weekday := (first + time.Weekday(day-1)) % 7; {
	case weekday == time.Saturday && day == 1:
		return 3
	case weekday == time.Saturday:
		return day - 1
	case weekday == time.Sunday && day == length:
		return day - 2
	case weekday == time.Sunday:
		return day + 1
	}
	return day
}

// same reports whether other matches the same days. It takes for granted that both
// have the same months and years, and compares every shape that those months can have.
func (s *dates) same(other *dates) bool {
	var lengths set
	for rest := s.months; rest != 0; rest &= rest - 1 {
		month := time.Month(rest.least())
		lengths |= 1<<wall.DaysIn(2000, month) | 1<<wall.DaysIn(2001, month)
	}
	for ; lengths != 0 && *s != *other; lengths &= lengths - 1 {
		for first := range time.Weekday(7) {
			if s.inMonth(lengths.least(), first) != other.inMonth(lengths.least(), first) {
				return false
			}
		}
	}
	return true
}
