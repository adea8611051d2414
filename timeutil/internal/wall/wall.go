// Package wall does arithmetic on wall-clock readings, and holds the one
// daylight-saving policy that turns them into instants.
//
// A reading is what a clock on the wall shows, as seconds since it showed
// 1970-01-01 00:00:00. A day is a date, as days since 1970-01-01. Neither has
// a zone, so every day has 86,400 readings.
package wall

import (
	"math"
	"time"
)

// Lengths of time, in seconds.
const (
	Minute = 60
	Hour   = 60 * Minute
	Day    = 24 * Hour
)

// Never is later than every reading.
const Never = math.MaxInt64

// Reading returns what the clock shows at t, in the zone of t.
func Reading(t time.Time) int64 {
	_, offset := t.Zone()
	return t.Unix() + int64(offset)
}

// Split returns the day of a reading and its second of that day.
func Split(reading int64) (day int64, second int) {
	day = reading / Day
	if second = int(reading - day*Day); second < 0 {
		return day - 1, second + Day
	}
	return day, second
}

// Date returns the date of a day.
func Date(day int64) (year int, month time.Month, dayOfMonth int) {
	return time.Unix(day*Day, 0).UTC().Date()
}

// DayOf returns the day of a date, which it normalizes as [time.Date] does.
func DayOf(year int, month time.Month, dayOfMonth int) int64 {
	return time.Date(year, month, dayOfMonth, 0, 0, 0, 0, time.UTC).Unix() / Day
}

// Weekday returns the weekday of a day.
func Weekday(day int64) time.Weekday {
	return time.Weekday((day%7 + 7 + int64(time.Thursday)) % 7)
}

var monthLengths = [...]uint8{0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// DaysIn returns the length of a month.
func DaysIn(year int, month time.Month) int {
	if month == time.February && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 29
	}
	return int(monthLengths[month])
}

// ZoneName returns the name of a zone or, if it has none, its offset.
func ZoneName(loc *time.Location) string {
	if name := loc.String(); name != "" {
		return name
	}
	return time.Time{}.In(loc).Format("UTC-07:00")
}
