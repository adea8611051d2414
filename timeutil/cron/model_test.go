package cron_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-co-op/gocron/v2"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/punctual/punctual/timeutil/cron"
	"github.com/punctual/punctual/timeutil/internal/walltest"
)

// drawField returns a list of values, ranges and steps, and what it covers.
func drawField(t *rapid.T, name string, low, high int, wrap bool) (text string, values []int) {
	star := rapid.IntRange(0, 2).Draw(t, name+" is a star") == 0
	var tokens []string
	for range rapid.IntRange(1, 3).Draw(t, name+" tokens") {
		first, last, step := low, high, rapid.IntRange(1, 5).Draw(t, "step")
		if star {
			step = 1
		} else {
			first, last = rapid.IntRange(low, high).Draw(t, "first"), rapid.IntRange(low, high).Draw(t, "last")
		}
		if last < first && !wrap {
			first, last = last, first
		}
		for i, n := 0, first; ; i, n = i+1, low+(n+1-low)%(high-low+1) {
			if i%step == 0 {
				values = append(values, n)
			}
			if n == last {
				break
			}
		}
		tokens = append(tokens, fmt.Sprintf("%d-%d/%d", first, last, step))
	}
	slices.Sort(values)
	if values = slices.Compact(values); star {
		return "*", values
	}
	return strings.Join(tokens, ","), values
}

// drawDays returns the day and weekday fields, and a test of a date.
func drawDays(t *rapid.T, d cron.Dialect) (day, weekday string, matches func(time.Time) bool) {
	sunday := 0
	if d == cron.Quartz {
		sunday = 1
	}
	day, days := drawField(t, "day", 1, 31, d == cron.Quartz)
	weekday, weekdays := drawField(t, "weekday", sunday, sunday+6, d == cron.Quartz)
	byDay := func(s time.Time) bool { return slices.Contains(days, s.Day()) }
	byWeekday := func(s time.Time) bool { return slices.Contains(weekdays, int(s.Weekday())+sunday) }

	n, k := rapid.IntRange(1, 30).Draw(t, "n"), rapid.IntRange(1, 5).Draw(t, "k")
	isLast := func(s time.Time) bool { return s.AddDate(0, 0, 1).Day() == 1 }
	switch special := rapid.IntRange(0, 9).Draw(t, "special"); {
	case special == 5:
		day, byDay = "LW", func(s time.Time) bool { return isNearestWeekday(s, isLast) }
	case special == 6 && d != cron.Unix:
		day, byDay = fmt.Sprint("L-", n), func(s time.Time) bool { return daysIn(s)-s.Day() == n }
	case special == 7 && d == cron.Quartz:
		day, byDay = fmt.Sprint(n, "W"), func(s time.Time) bool { return isNearestWeekday(s, func(s time.Time) bool { return s.Day() == n }) }
	case special == 8:
		weekday, byWeekday = fmt.Sprint(n%7+sunday, "L"), func(s time.Time) bool { return int(s.Weekday()) == n%7 && s.Day()+7 > daysIn(s) }
	case special == 9:
		weekday, byWeekday = fmt.Sprint(n%7+sunday, "#", k), func(s time.Time) bool { return int(s.Weekday()) == n%7 && (s.Day()+6)/7 == k }
	}

	switch {
	case d == cron.Quartz && rapid.Bool().Draw(t, "by day"):
		return day, "?", byDay
	case d == cron.Quartz:
		return "?", weekday, byWeekday
	case d == cron.Unix && day != "*" && weekday != "*":
		return day, weekday, func(s time.Time) bool { return byDay(s) || byWeekday(s) }
	}
	return day, weekday, func(s time.Time) bool { return byDay(s) && byWeekday(s) }
}

func daysIn(s time.Time) int { return s.AddDate(0, 1, -s.Day()).Day() }

// isNearestWeekday reports whether no working day of its month is closer than s to the target.
func isNearestWeekday(s time.Time, isTarget func(time.Time) bool) bool {
	for target := s.AddDate(0, 0, 1-s.Day()); target.Month() == s.Month(); target = target.AddDate(0, 0, 1) {
		if !isTarget(target) {
			continue
		}
		for _, distance := range []int{0, -1, 1, -2, 2} {
			if c := target.AddDate(0, 0, distance); c.Month() == s.Month() && c.Weekday()%6 != 0 {
				return c.Equal(s)
			}
		}
	}
	return false
}

var dialects = rapid.SampledFrom([]cron.Dialect{cron.Unix, cron.Spring, cron.Quartz})

func parseFields(t *rapid.T, d cron.Dialect, fields ...string) *cron.Expression {
	if d != cron.Unix {
		fields = slices.Insert(fields, 0, "0")
	}
	e, err := cron.Parse(strings.Join(fields, " "), cron.WithDialect(d))
	require.NoError(t, err)
	t.Log(e)
	return e
}

func TestTimesAgainstBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, after := dialects.Draw(t, "dialect"), walltest.Instant(t)
		minute, minutes := drawField(t, "minute", 0, 59, d == cron.Quartz)
		hour, hours := drawField(t, "hour", 0, 23, d == cron.Quartz)
		day, weekday, onDay := drawDays(t, d)
		e := parseFields(t, d, minute, hour, day, "*", weekday)
		walltest.Check(t, e.Next, after, walltest.Firings(after, len(hours) == 24, func(s time.Time) bool {
			return slices.Contains(minutes, s.Minute()) && slices.Contains(hours, s.Hour()) && onDay(s)
		}))
	})
}

func TestDatesAgainstBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := dialects.Draw(t, "dialect")
		month, months := drawField(t, "month", 1, 12, d == cron.Quartz)
		day, weekday, onDay := drawDays(t, d)
		e := parseFields(t, d, "0", "12", day, month, weekday)
		at := time.Date(rapid.IntRange(1960, 2110).Draw(t, "year"), 1, 1, 12, 0, 0, 0, time.UTC)
		end := at.AddDate(5, 0, 0)
		for s := at.AddDate(0, 0, 1); s.Before(end); s = s.AddDate(0, 0, 1) {
			want := slices.Contains(months, int(s.Month())) && onDay(s)
			if e.Matches(s) != want || e.Next(at).Equal(s) != want {
				t.Fatalf("%v: Matches is %v and Next is %v", s, e.Matches(s), e.Next(at))
			}
			if want {
				at = s
			}
		}
	})
}

// gocron differs over daylight saving, Sunday as 7, and what counts as a star.
func TestAgreesWithGocron(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := rapid.SampledFrom([]cron.Dialect{cron.Unix, cron.Spring}).Draw(t, "dialect")
		var fields []string
		for _, limits := range [][2]int{{0, 59}, {0, 59}, {0, 23}, {1, 28}, {1, 12}, {0, 6}} {
			text, _ := drawField(t, "field", limits[0], limits[1], false)
			fields = append(fields, text)
		}
		if d == cron.Unix {
			fields = fields[1:]
		} else {
			fields[rapid.SampledFrom([]int{3, 5}).Draw(t, "star")] = "*" // Spring wants both to match
		}
		text := strings.Join(fields, " ")
		loc := zone(t, rapid.SampledFrom([]string{"UTC", "Asia/Tokyo", "Asia/Kolkata"}).Draw(t, "zone"))
		at := time.Unix(rapid.Int64Range(1e9, 4e9).Draw(t, "after"), 0).In(loc)

		theirs := gocron.NewDefaultCron(d == cron.Spring)
		require.NoError(t, theirs.IsValid(text, loc, at))
		ours, err := cron.Parse(text)
		require.NoError(t, err)
		for range 20 {
			want := theirs.Next(at)
			require.Equal(t, want.Unix(), ours.Next(at).Unix(), "%q after %v", text, at)
			at = want
		}
	})
}

func TestExcludeAgainstBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := walltest.Instant(t)
		minute, _ := drawField(t, "minute", 0, 59, false)
		hour, _ := drawField(t, "hour", 0, 23, false)
		e := parseFields(t, cron.Unix, minute, hour, "2-31", "*", "*")
		calendar, err := cron.Exclude(e.String())
		require.NoError(t, err)
		want := at
		for e.Matches(want.Truncate(time.Minute)) {
			want = want.Truncate(time.Minute).Add(time.Minute)
		}
		require.Equal(t, want, calendar.NextIncluded(at))
	})
}
