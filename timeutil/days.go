package timeutil

import (
	"slices"
	"strings"
	"time"

	"github.com/punctual/punctual/timeutil/internal/wall"
)

// A daySet is a set of days that has no last one. Days are counted from 1970-01-01.
type daySet interface {
	// first returns the earliest of them at or after from.
	first(from int64) int64
}

// weekdays has a bit for each time.Weekday, and at least one set.
type weekdays uint8

const everyDay weekdays = 1<<7 - 1

func newWeekdays(days []time.Weekday) (weekdays, error) {
	if len(days) == 0 {
		return 0, invalid("days", "empty", "at least one weekday")
	}
	var set weekdays
	for _, day := range days {
		if err := checkRange("weekday", int(day), 0, 6); err != nil {
			return 0, err
		}
		set |= 1 << day
	}
	return set, nil
}

func (w weekdays) has(day int64) bool { return w&(1<<wall.Weekday(day)) != 0 }

func (w weekdays) first(from int64) int64 {
	for !w.has(from) {
		from++
	}
	return from
}

func (w weekdays) String() string {
	var names []string
	for i := time.Monday; i <= 7; i++ {
		if day := i % 7; w&(1<<day) != 0 {
			names = append(names, day.String())
		}
	}
	return strings.Join(names, ", ")
}

// monthDays are days of the month: from its start if positive, else from its end.
type monthDays []int

func (m monthDays) first(from int64) int64 {
	for ; ; from++ {
		year, month, day := wall.Date(from)
		if slices.Contains(m, day) || slices.Contains(m, day-wall.DaysIn(year, month)-1) {
			return from
		}
	}
}

// dayInterval is every n-th day from start.
type dayInterval struct{ start, n int64 }

func (d dayInterval) first(from int64) int64 { return onGrid(d.start, d.n, from) }

// monthInterval is the day of start in every n-th month, or the last day of a
// month too short for it.
type monthInterval struct {
	start Date
	n     int64
}

func (m monthInterval) first(from int64) int64 {
	year, month, _ := wall.Date(max(from, m.start.day()))
	for i := onGrid(monthIndex(m.start.Year, m.start.Month), m.n, monthIndex(year, month)); ; i += m.n {
		year, month = int(i/12), time.Month(i%12+1)
		if day := wall.DayOf(year, month, min(m.start.Day, wall.DaysIn(year, month))); day >= from {
			return day
		}
	}
}

func monthIndex(year int, month time.Month) int64 { return int64(year)*12 + int64(month) - 1 }

// onGrid returns the least of start, start + step, ... that is at least from.
func onGrid(start, step, from int64) int64 {
	if from <= start {
		return start
	}
	return start + (from-start+step-1)/step*step
}
