package timeutil_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/timeutil"
	"github.com/punctual/punctual/timeutil/cron"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func instant(text string) time.Time { return must(time.Parse(time.RFC3339, text)) }

func date(year int, month time.Month, day int) timeutil.Date {
	return timeutil.Date{Year: year, Month: month, Day: day}
}

var nine = timeutil.TimeOfDay{Hour: 9}

func TestTimes(t *testing.T) {
	const newYork = "America/New_York"
	floating := must(cron.Parse("@every 90m"))
	for _, c := range []struct {
		name        string
		rule        timeutil.Rule
		zone, after string
		want        []string // and, if it ends in "", no more
	}{
		{"skipped time", must(timeutil.Daily(2, 30, 0)), newYork, "2027-03-13T12:00:00Z", []string{"2027-03-14T03:00:00-04:00", "2027-03-15T02:30:00-04:00"}},
		{"repeated time", must(timeutil.Daily(1, 30, 0)), newYork, "2027-11-06T12:00:00Z", []string{"2027-11-07T01:30:00-04:00", "2027-11-08T01:30:00-05:00"}},
		{"start in the second pass", must(timeutil.Daily(1, 30, 0)), newYork, "2027-11-07T01:10:00-05:00", []string{"2027-11-08T01:30:00-05:00"}},
		{"missing midnight", must(timeutil.Daily(24, 0, 0)), "America/Sao_Paulo", "2018-11-03T12:00:00Z", []string{"2018-11-04T01:00:00-02:00"}},
		{"missing day", must(timeutil.Daily(9, 0, 0)), "Pacific/Apia", "2011-12-29T09:00:00-10:00", []string{"2011-12-31T00:00:00+14:00", "2011-12-31T09:00:00+14:00"}},
		{"hourly through a repeat", timeutil.Hourly(), newYork, "2027-11-07T00:30:00-04:00", []string{"2027-11-07T01:00:00-04:00", "2027-11-07T01:00:00-05:00", "2027-11-07T02:00:00-05:00"}},
		{"45-minute offset", timeutil.Hourly(), "Asia/Kathmandu", "2027-01-01T00:00:00Z", []string{"2027-01-01T06:00:00+05:45"}},
		{"just before", must(timeutil.Daily(12, 0, 7)), "UTC", "2027-01-01T12:00:06.9996Z", []string{"2027-01-01T12:00:07Z"}},
		{"count restarts", must(timeutil.AlignedMinutes(7)), "UTC", "2027-01-01T23:50:00Z", []string{"2027-01-01T23:55:00Z", "2027-01-02T00:00:00Z"}},
		{"no 31st", must(timeutil.Monthly(nine, 31)), "UTC", "2027-02-01T00:00:00Z", []string{"2027-03-31T09:00:00Z", "2027-05-31T09:00:00Z"}},
		{"from the end", must(timeutil.Monthly(nine, timeutil.LastDay-1)), "UTC", "2028-02-01T00:00:00Z", []string{"2028-02-28T09:00:00Z", "2028-03-30T09:00:00Z"}},
		{"months do not drift", must(timeutil.EveryMonths(1, date(2027, 1, 31), nine)), "UTC", "2020-01-01T00:00:00Z", []string{"2027-01-31T09:00:00Z", "2027-02-28T09:00:00Z", "2027-03-31T09:00:00Z"}},
		{"months from long ago", must(timeutil.EveryMonths(5, date(2000, 1, 15), nine)), "UTC", "2027-02-15T09:00:00Z", []string{"2027-07-15T09:00:00Z", "2027-12-15T09:00:00Z"}},
		{"weeks keep the hour", must(timeutil.EveryWeeks(2, date(2027, 3, 8), nine)), newYork, "2027-01-01T00:00:00Z", []string{"2027-03-08T09:00:00-05:00", "2027-03-22T09:00:00-04:00"}},
		{"grid starts at start", must(timeutil.Every(24*time.Hour, instant("2027-03-13T14:00:00Z"))), newYork, "2027-01-01T00:00:00Z", []string{"2027-03-13T09:00:00-05:00", "2027-03-14T10:00:00-04:00"}},
		{"bound zone", must(timeutil.In(must(timeutil.Daily(9, 0, 0)), must(time.LoadLocation("Asia/Tokyo")))), newYork, "2027-01-01T01:00:00Z", []string{"2027-01-02T09:00:00+09:00"}},
		{"bounds are included", must(timeutil.Between(timeutil.Hourly(), instant("2027-05-01T01:00:00Z"), instant("2027-05-01T02:00:00Z"))), "UTC", "2027-01-01T00:00:00Z", []string{"2027-05-01T01:00:00Z", "2027-05-01T02:00:00Z", ""}},
		{"@every starts at the bound", must(timeutil.Between(floating, instant("2027-05-01T01:00:00Z"), time.Time{})), "UTC", "2027-01-01T00:00:00Z", []string{"2027-05-01T01:00:00Z", "2027-05-01T02:30:00Z"}},
		{"holidays", must(timeutil.Except(must(timeutil.Daily(9, 0, 0)), must(timeutil.ExcludeDates(date(2028, 1, 2))), must(timeutil.ExcludeYearly(timeutil.MonthDay{Month: 12, Day: 31}, timeutil.MonthDay{Month: 1, Day: 1})))), newYork, "2027-12-30T00:00:00Z", []string{"2027-12-30T09:00:00-05:00", "2028-01-03T09:00:00-05:00"}},
		{"a dense rule leaps a weekend", must(timeutil.Except(must(timeutil.Every(time.Microsecond, time.Time{})), must(timeutil.ExcludeWeekdays(time.Saturday, time.Sunday)))), "UTC", "2027-01-02T00:00:00Z", []string{"2027-01-04T00:00:00Z"}},
		{"always excluded", must(timeutil.Except(must(timeutil.Daily(9, 0, 0)), must(timeutil.ExcludeDailyRange(timeutil.TimeOfDay{Hour: 8}, timeutil.TimeOfDay{Hour: 10})))), newYork, "2027-01-01T00:00:00Z", []string{""}},
	} {
		t.Run(c.name, func(t *testing.T) {
			at := instant(c.after).In(must(time.LoadLocation(c.zone)))
			for _, want := range c.want {
				if at = c.rule.Next(at); want == "" {
					assert.Zero(t, at)
				} else {
					assert.Equal(t, want, at.Format(time.RFC3339Nano))
				}
			}
		})
	}
}

func TestBadArguments(t *testing.T) {
	failure := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"hour is 25":            failure(timeutil.Daily(25, 0, 0)),
		"minute is 60":          failure(timeutil.Daily(0, 60, 0)),
		"second is -1":          failure(timeutil.Daily(0, 0, -1)),
		"n is 1441":             failure(timeutil.AlignedMinutes(1441)),
		"period is 0s":          failure(timeutil.Every(0, time.Time{})),
		"days is empty":         failure(timeutil.Weekly(nine)),
		"weekday is 7":          failure(timeutil.Weekly(nine, 7)),
		"day is 0":              failure(timeutil.Monthly(nine, 0)),
		"n is 0":                failure(timeutil.EveryDays(0, date(2027, 1, 1), nine)),
		"date is 2027-02-29":    failure(timeutil.EveryMonths(1, date(2027, 2, 29), nine)),
		"date is 2027-13-01":    failure(timeutil.ExcludeDates(date(2027, 13, 1))),
		"yearly date is 04-31":  failure(timeutil.ExcludeYearly(timeutil.MonthDay{Month: 4, Day: 31})),
		"interval is 1.5s":      failure(timeutil.DailyWindow(1500*time.Millisecond, timeutil.TimeOfDay{}, nine)),
		"to is 09:00":           failure(timeutil.ExcludeDailyRange(nine, nine)),
		"the whole week":        failure(timeutil.ExcludeWeekdays(0, 1, 2, 3, 4, 5, 6)),
		"end is 1970":           failure(timeutil.Between(timeutil.Hourly(), time.Unix(9e5, 0), time.Unix(8e5, 0))),
		"rule is <nil>":         failure(timeutil.Union(timeutil.Hourly(), nil)),
		"rule is @every 1h":     failure(timeutil.Union(timeutil.Hourly(), must(cron.Parse("@every 1h")))),
		"loc is <nil>":          failure(timeutil.In(timeutil.Hourly(), nil)),
		"calendar is <nil>":     failure(timeutil.Except(timeutil.Hourly(), nil)),
		`date is "24/12/2027"`:  failure(timeutil.ParseDate("24/12/2027")),
		`time of day is "9 pm"`: failure(timeutil.ParseTimeOfDay("9 pm")),
	} {
		assert.ErrorIs(t, err, timeutil.ErrInvalid, want)
		assert.ErrorContains(t, err, want)
	}
}

func TestStringTellsRulesApart(t *testing.T) {
	day, start := date(2027, 1, 1), instant("2027-01-01T00:00:00Z")
	daily, sunday := must(timeutil.Daily(9, 0, 0)), must(timeutil.ExcludeWeekdays(time.Sunday))
	seen := map[string]bool{}
	for _, rule := range []timeutil.Rule{
		timeutil.Hourly(), daily, must(timeutil.Daily(9, 0, 1)), must(timeutil.AlignedMinutes(1)), must(timeutil.AlignedMinutes(2)),
		must(timeutil.Weekly(nine, 0)), must(timeutil.Weekly(nine, 0, 1)), must(timeutil.Monthly(nine, 1)), must(timeutil.Monthly(nine, -1)), must(timeutil.Monthly(nine, -2)),
		must(timeutil.EveryDays(2, day, nine)), must(timeutil.EveryWeeks(2, day, nine)), must(timeutil.EveryMonths(2, day, nine)), must(timeutil.EveryDays(2, date(2027, 1, 2), nine)),
		must(timeutil.DailyWindow(time.Hour, timeutil.TimeOfDay{}, nine)), must(timeutil.DailyWindow(time.Hour, timeutil.TimeOfDay{}, nine, 1)),
		must(timeutil.Every(time.Hour, start)), must(timeutil.Every(time.Hour, start.Add(1))),
		must(timeutil.In(daily, time.UTC)), must(timeutil.In(daily, time.FixedZone("", 60))), must(timeutil.In(daily, time.FixedZone("", 120))),
		must(timeutil.Between(daily, start, time.Time{})), must(timeutil.Between(daily, time.Time{}, start)),
		must(timeutil.Except(must(timeutil.Union(timeutil.Hourly(), daily)), sunday)), must(timeutil.Union(timeutil.Hourly(), must(timeutil.Except(daily, sunday)))),
		must(timeutil.Except(daily, must(timeutil.ExcludeDates(day)))), must(timeutil.Except(daily, must(timeutil.ExcludeYearly(timeutil.MonthDay{Month: 1, Day: 1})))),
	} {
		text := rule.(fmt.Stringer).String()
		assert.False(t, seen[text], text)
		seen[text] = true
	}
	assert.Equal(t, fmt.Sprint(must(timeutil.Weekly(nine, 1, 5))), fmt.Sprint(must(timeutil.Weekly(nine, 5, 1, 5))))
}

func TestDatesAsJSON(t *testing.T) {
	var stored struct {
		Date   timeutil.Date
		Yearly timeutil.MonthDay
		At, To timeutil.TimeOfDay
	}
	require.NoError(t, json.Unmarshal([]byte(`{"Date":" 2027-3-4","Yearly":"02-29","At":"9:30:15","To":"24:00"}`), &stored))
	assert.JSONEq(t, `{"Date":"2027-03-04","Yearly":"02-29","At":"09:30:15","To":"00:00"}`, string(must(json.Marshal(stored))))
	assert.ErrorIs(t, json.Unmarshal([]byte(`{"Yearly":"02-30"}`), &stored), timeutil.ErrInvalid)
}

func TestNextDoesNotAllocate(t *testing.T) {
	after := instant("2027-03-14T00:00:00Z").In(must(time.LoadLocation("America/New_York")))
	for _, rule := range []timeutil.Rule{timeutil.Hourly(), must(timeutil.Daily(2, 30, 0)), must(timeutil.Every(time.Second, time.Time{})), must(cron.Parse("0 0 9 LW * ?"))} {
		assert.Zero(t, testing.AllocsPerRun(10, func() { rule.Next(after) }), rule)
	}
}
