package cron

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/punctual/punctual/timeutil"
	"github.com/punctual/punctual/timeutil/internal/wall"
)

// Describe says in English when the expression fires, as in "at 09:00, Monday
// to Friday". The wording may change between releases.
func (e *Expression) Describe() string {
	if e.period > 0 {
		return "every " + describeDuration(e.period)
	}
	if e.dialect == "" || e.off {
		return "never"
	}
	when, listed := e.times.describe()
	parts := append([]string{when}, e.dates.describe()...)
	if listed && e.dates.days == allDays && e.dates.weekdays == allWeekdays {
		parts = slices.Insert(parts, 1, "every day")
	}
	text := strings.Join(parts, ", ")
	if e.loc != nil {
		text += " (" + wall.ZoneName(e.loc) + ")"
	}
	return text
}

func describeDuration(d time.Duration) string {
	switch {
	case d%(24*time.Hour) == 0 && d > 24*time.Hour:
		return units(int64(d/(24*time.Hour)), "day")
	case d%time.Hour == 0:
		return units(int64(d/time.Hour), "hour")
	case d%time.Minute == 0:
		return units(int64(d/time.Minute), "minute")
	case d%time.Second == 0:
		return units(int64(d/time.Second), "second")
	}
	return d.String()
}

// describe puts the times of day into words. listed is true if it names each, as in "at 09:00 and 17:00".
func (t *times) describe() (text string, listed bool) {
	const mostListed = 6
	seconds, minutes, hours := t.seconds.members(), t.minutes.members(), t.hours.members()
	if len(seconds)*len(minutes)*len(hours) <= mostListed {
		var all []string
		for at := t.from(0); at < wall.Day; at = t.from(at + 1) {
			h, m, s := clock(at)
			all = append(all, timeutil.TimeOfDay{Hour: h, Minute: m, Second: s}.String())
		}
		return "at " + list(all), true
	}

	if len(seconds) == 1 && len(minutes) == 1 && len(stretches(hours)) == 1 && t.hours != allHours {
		at := func(hour int) timeutil.TimeOfDay {
			return timeutil.TimeOfDay{Hour: hour, Minute: minutes[0], Second: seconds[0]}
		}
		return fmt.Sprintf("every hour from %v to %v", at(hours[0]), at(hours[len(hours)-1])), false
	}
	return t.describeByField(), false
}

func (t *times) describeByField() string {
	seconds, minutes, hours := t.seconds.members(), t.minutes.members(), t.hours.members()
	var parts []string
	repeats := false // whether the last part begins with "every"
	add := func(values []int, size int, unit string) {
		step := cycle(values, size)
		switch {
		case step == 1 && repeats:
		case step == 1 && len(parts) > 0:
			parts[len(parts)-1] += " of every " + unit
		case step > 0 && !repeats:
			parts = append(parts, "every "+units(int64(step), unit))
		case unit == "hour" && (len(values) < 3 || len(stretches(values)) < 3):
			parts = append(parts, describeHours(values))
		case repeats || unit == "hour":
			parts = append(parts, "during "+numbered(unit, values))
		default:
			parts = append(parts, "at "+numbered(unit, values))
		}
		repeats = step == 1 || step > 0 && !repeats
	}
	if t.seconds != 1 {
		add(seconds, 60, "second")
	}
	if t.seconds != 1 || t.minutes != 1 || cycle(hours, 24) == 0 {
		add(minutes, 60, "minute")
	}
	add(hours, 24, "hour")
	return strings.Join(parts, ", ")
}

func describeHours(hours []int) string {
	var texts []string
	for _, s := range stretches(hours) {
		texts = append(texts, fmt.Sprintf("from %02d:00 to %02d:59", s.first, s.last))
	}
	return list(texts)
}

// cycle returns n if the values are 0, n, 2n and so on, and n divides size.
// Otherwise it returns 0. So the minutes */7 are not called "every 7 minutes",
// as it is only four minutes from 56 to the next 0.
func cycle(values []int, size int) int {
	step := size / len(values)
	for i, value := range values {
		if value != i*step {
			return 0
		}
	}
	if len(values) == 1 || step*len(values) != size {
		return 0
	}
	return step
}

func (s *dates) describe() []string {
	var parts []string
	days, weekdays := s.describeDays(), s.describeWeekdays()
	switch {
	case days != "" && weekdays != "" && s.either:
		parts = append(parts, "on "+days+", and also on "+weekdays)
	case days != "" && weekdays != "":
		parts = append(parts, "on "+days+", if that is "+strings.ReplaceAll(weekdays, " and ", " or "))
	case days != "":
		parts = append(parts, "on "+days)
	case strings.Contains(weekdays, " to "):
		parts = append(parts, weekdays)
	case weekdays != "":
		parts = append(parts, "on "+weekdays)
	}
	if s.months != allMonths {
		parts = append(parts, "in "+list(spans(s.months.members(), func(n int) string { return time.Month(n).String() })))
	}
	if s.hasYears {
		var years []int
		for year := minYear; year <= maxYear; year++ {
			if s.hasYear(year) {
				years = append(years, year)
			}
		}
		parts = append(parts, "in "+numbers(years))
	}
	return parts
}

func (s *dates) describeDays() string {
	if s.days == allDays {
		return ""
	}
	var texts []string
	if s.days != 0 {
		texts = append(texts, numbered("day", s.days.members()))
	}
	for _, n := range s.nearest.members() {
		text := fmt.Sprint("the weekday nearest day ", n)
		if s.skipFinalSunday && n >= 28 {
			text += " (unless that is a Sunday and the last day)"
		}
		texts = append(texts, text)
	}
	for _, n := range s.fromEnd.members() {
		texts = append(texts, beforeLast(n))
	}
	for _, n := range s.nearestFromEnd.members() {
		if n == 0 {
			texts = append(texts, "the last weekday")
		} else {
			texts = append(texts, "the weekday nearest "+beforeLast(n))
		}
	}
	return list(texts) + " of the month"
}

func beforeLast(n int) string {
	switch n {
	case 0:
		return "the last day"
	case 1:
		return "the day before the last day"
	}
	return fmt.Sprintf("the day %d days before the last day", n)
}

func (s *dates) describeWeekdays() string {
	if s.weekdays == allWeekdays {
		return ""
	}
	name := func(n int) string { return time.Weekday(n % 7).String() }
	week := s.weekdays
	if week.has(int(time.Saturday)) && week.has(int(time.Sunday)) {
		week ^= 1<<7 | 1 // move Sunday from 0 to 7, so that it is listed after Saturday
	}
	texts := spans(week.members(), name)
	for _, n := range s.nthWeekdays.members() {
		texts = append(texts, "the "+[]string{"first", "second", "third", "fourth", "fifth"}[n/7]+" "+name(n))
	}
	for _, n := range s.lastWeekdays.members() {
		texts = append(texts, "the last "+name(n))
	}
	if s.nthWeekdays|s.lastWeekdays != 0 {
		return list(texts) + " of the month"
	}
	return list(texts)
}

// units gives "hour" or "2 hours", to follow "every".
func units(n int64, unit string) string {
	if n == 1 {
		return unit
	}
	return fmt.Sprintf("%d %ss", n, unit)
}

// numbered gives "day 1" or "days 1 and 15".
func numbered(unit string, values []int) string {
	if len(values) > 1 {
		unit += "s"
	}
	return unit + " " + numbers(values)
}

// numbers shortens a long even series to "1, 3, 5 and so on to 31".
func numbers(values []int) string {
	const mostListed = 6
	even := len(values) > mostListed && values[1]-values[0] > 1
	for i := 2; even && i < len(values); i++ {
		even = values[i]-values[i-1] == values[1]-values[0]
	}
	if even {
		return fmt.Sprintf("%d, %d, %d and so on to %d", values[0], values[1], values[2], values[len(values)-1])
	}
	return list(spans(values, strconv.Itoa))
}

// spans names the values, with "a to c" for three or more in a row.
func spans(values []int, name func(int) string) []string {
	var texts []string
	for _, s := range stretches(values) {
		switch s.last - s.first {
		case 0:
			texts = append(texts, name(s.first))
		case 1:
			texts = append(texts, name(s.first), name(s.last))
		default:
			texts = append(texts, name(s.first)+" to "+name(s.last))
		}
	}
	return texts
}

// stretches groups sorted values into series of consecutive ones.
func stretches(values []int) []series {
	var all []series
	for _, value := range values {
		if n := len(all) - 1; n >= 0 && all[n].last == value-1 {
			all[n].last = value
		} else {
			all = append(all, series{value, value, 1})
		}
	}
	return all
}

func list(texts []string) string {
	n := len(texts) - 1
	if n < 1 {
		return strings.Join(texts, "")
	}
	return strings.Join(texts[:n], ", ") + " and " + texts[n]
}
