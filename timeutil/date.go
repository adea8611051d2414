package timeutil

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/punctual/punctual/timeutil/internal/wall"
)

// Date is a day of the calendar, in no zone. As text it is "2027-12-24".
type Date struct {
	Year  int
	Month time.Month
	Day   int
}

// MonthDay is a date that comes every year. As text it is "12-24".
type MonthDay struct {
	Month time.Month
	Day   int
}

// TimeOfDay is what a wall clock shows. As text it is "09:30" or "09:30:15".
// Hour 24 means 0.
type TimeOfDay struct{ Hour, Minute, Second int }

// ParseDate reads a date such as "2027-12-24".
func ParseDate(text string) (Date, error) {
	t, err := time.Parse("2006-1-2", strings.TrimSpace(text))
	if err != nil {
		return Date{}, invalid("date", fmt.Sprintf("%.40q", text), "a real date as YYYY-MM-DD")
	}
	return Date{t.Year(), t.Month(), t.Day()}, nil
}

// ParseMonthDay reads a yearly date such as "12-24".
func ParseMonthDay(text string) (MonthDay, error) {
	t, err := time.Parse("1-2", strings.TrimSpace(text))
	if err != nil {
		return MonthDay{}, invalid("yearly date", fmt.Sprintf("%.40q", text), "a real date as MM-DD")
	}
	return MonthDay{t.Month(), t.Day()}, nil
}

// ParseTimeOfDay reads a time such as "09:30" or "09:30:15". "24:00" is midnight.
func ParseTimeOfDay(text string) (TimeOfDay, error) {
	full := strings.TrimSpace(text)
	if strings.Count(full, ":") == 1 {
		full += ":00"
	}
	if full == "24:00:00" {
		return TimeOfDay{}, nil
	}
	t, err := time.Parse(time.TimeOnly, full)
	if err != nil || t.Nanosecond() != 0 {
		return TimeOfDay{}, invalid("time of day", fmt.Sprintf("%.40q", text), "HH:MM or HH:MM:SS")
	}
	return TimeOfDay{t.Hour(), t.Minute(), t.Second()}, nil
}

func (d Date) String() string     { return fmt.Sprintf("%04d-%02d-%02d", d.Year, d.Month, d.Day) }
func (d MonthDay) String() string { return fmt.Sprintf("%02d-%02d", d.Month, d.Day) }

func (t TimeOfDay) String() string {
	if t.Second == 0 {
		return fmt.Sprintf("%02d:%02d", t.Hour%24, t.Minute)
	}
	return fmt.Sprintf("%02d:%02d:%02d", t.Hour%24, t.Minute, t.Second)
}

// MarshalText implements [encoding.TextMarshaler].
func (d Date) MarshalText() ([]byte, error) { return []byte(d.String()), d.check() }

// MarshalText implements [encoding.TextMarshaler].
func (d MonthDay) MarshalText() ([]byte, error) { return []byte(d.String()), d.check() }

// MarshalText implements [encoding.TextMarshaler].
func (t TimeOfDay) MarshalText() ([]byte, error) { return []byte(t.String()), t.check() }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Date) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDate(string(text))
	return err
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *MonthDay) UnmarshalText(text []byte) (err error) {
	*d, err = ParseMonthDay(string(text))
	return err
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (t *TimeOfDay) UnmarshalText(text []byte) (err error) {
	*t, err = ParseTimeOfDay(string(text))
	return err
}

func (d Date) check() error {
	if d.Year < 1 || d.Year > 9999 || !exists(d.Year, d.Month, d.Day) {
		return invalid("date", d, "a real date in the years 1 to 9999")
	}
	return nil
}

func (d MonthDay) check() error {
	const leapYear = 2000
	if !exists(leapYear, d.Month, d.Day) {
		return invalid("yearly date", d, "a real date")
	}
	return nil
}

func (t TimeOfDay) check() error {
	return cmp.Or(
		checkRange("hour", t.Hour, 0, 24),
		checkRange("minute", t.Minute, 0, 59),
		checkRange("second", t.Second, 0, 59),
	)
}

func exists(year int, month time.Month, day int) bool {
	return month >= time.January && month <= time.December && day >= 1 && day <= wall.DaysIn(year, month)
}

func (d Date) day() int64 { return wall.DayOf(d.Year, d.Month, d.Day) }

func (t TimeOfDay) seconds() int64 {
	return int64(t.Hour%24*wall.Hour + t.Minute*wall.Minute + t.Second)
}
