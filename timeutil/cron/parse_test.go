package cron_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/timeutil"
	"github.com/punctual/punctual/timeutil/cron"
)

func TestMeanings(t *testing.T) {
	for expr, want := range map[string]string{
		"0 9 * * 1-5": "at 09:00, Monday to Friday",
		"\ufeff00\u00a009\u3000* \t* mon-Fri\r\n": "at 09:00, Monday to Friday",
		"0 9 * january,Sept Monday-THURS":         "at 09:00, Monday to Thursday, in January and September",
		"0 9 * * MON-SUN":                         "at 09:00, every day",
		"0 9 * * SAT-SUN":                         "at 09:00, on Saturday and Sunday",
		"*/15 9-17 * * *":                         "every 15 minutes, from 09:00 to 17:59",
		"30 9-17 * * *":                           "every hour from 09:30 to 17:30",
		"*/7 * * * *":                             "at minutes 0, 7, 14 and so on to 56 of every hour",
		"*/90 * * * *":                            "every hour",
		"0 0 1,15 * 5":                            "at 00:00, on days 1 and 15 of the month, and also on Friday",
		"0 0 1-31 * 5":                            "at 00:00, every day",
		"0 0 */20 * 5":                            "at 00:00, on days 1 and 21 of the month, if that is Friday",
		"*/10 * * * * *":                          "every 10 seconds",
		"0 0 0 13 * FRI":                          "at 00:00, on day 13 of the month, if that is Friday",
		"0 0 9 * * */2":                           "at 09:00, on Sunday, Monday, Wednesday and Friday",
		"0 0 9 ? * */2 *":                         "at 09:00, on Tuesday, Thursday, Saturday and Sunday",
		"0 0 22-2/2 * * ?":                        "at 00:00, 02:00 and 22:00, every day",
		"0 0 9 ? * L":                             "at 09:00, on Saturday",
		"0 0 9 ? * FRIL":                          "at 09:00, on the last Friday of the month",
		"0 0 9 ? * friday#2":                      "at 09:00, on the second Friday of the month",
		"0 0 9 15W,L-1,LW * ?":                    "at 09:00, on the weekday nearest day 15, the day before the last day and the last weekday of the month",
		"0 0 20 19 8 ? 2029":                      "at 20:00, on day 19 of the month, in August, in 2029",
		"0 0 9 ? * 2 (spring)":                    "at 09:00, on Tuesday",
		"@Weekly":                                 "at 00:00, on Sunday",
		"@every 1H 30m":                           "every 90 minutes",
		`tz="Asia/Tokyo" @daily`:                  "at 00:00, every day (Asia/Tokyo)",
	} {
		assert.Equal(t, want, parse(t, expr).Describe(), "%q", expr)
	}
}

func TestDetection(t *testing.T) {
	const ambiguous = "ambiguous"
	for expr, want := range map[string]cron.Dialect{
		"0 9 * * 2":         cron.Unix,
		"0 0 9 ? * 2 *":     cron.Quartz,
		"0 0 9 * * 2":       cron.Spring, // Quartz needs a ?
		"0 0 9 ? * 0":       cron.Spring, // and has no weekday 0
		"0 0 9 ? * 1L,2":    cron.Spring,
		"0 */90 9 ? * 2":    cron.Spring,
		"0 0 22-2 ? * 2":    cron.Quartz, // Spring does not wrap
		"0\t0\t9\t?\t*\t2":  cron.Quartz, // or split at tabs
		"0 0 9 31w * ?":     cron.Quartz, // or take a small w
		"0 0 9 ? * TUE-SAT": cron.Quartz, // the same in both
		"0 0 9 ? * 1-7":     cron.Quartz,
		"0 0 9 15W * ?":     cron.Quartz,
		"0 0 9 30W 1 ?":     cron.Quartz,
		"0 0 9 ? * 2":       ambiguous,
		"0 0 9 ? * 6L":      ambiguous,
		"0 0 9 ? * */2":     ambiguous,
		"0 0 9 ? * SUN/2":   ambiguous,
		"0 0 9 31W * ?":     ambiguous,
		"0 0 9 28W * ?":     ambiguous,
		"0 0 9 ? * SUN-SUN": ambiguous,
	} {
		e, err := cron.Parse(expr)
		if want == ambiguous {
			assert.ErrorIs(t, err, cron.ErrAmbiguous, expr)
			assert.ErrorIs(t, err, timeutil.ErrInvalid, expr)
		} else if assert.NoError(t, err) {
			assert.Equal(t, want, e.Dialect(), expr)
		}
	}
	_, err := cron.Parse("0 0 9 ? * 2")
	assert.Regexp(t, `Spring .*Tuesday.* Quartz .*Monday.*WithDialect`, err.Error())
}

func TestErrorsNameTheCause(t *testing.T) {
	for expr, want := range map[string]string{
		"":                             "has 0 fields",
		"TZ=UTC":                       "has 0 fields",
		"TZ= * * * * *":                `zone "" is unknown`,
		"TZ=Mars/Base * * * * *":       `zone "Mars/Base" is unknown`,
		"ZONE=UTC * * * * *":           "want CRON_TZ= or TZ=",
		"5,60 * * * *":                 `minute field has "60", want 0-59`,
		"1,,2 * * * *":                 `minute field has ""`,
		"*/0 * * * *":                  `"*/0", want a step of 1 or more`,
		"0 22-2 * * *":                 `hour field has "22-2", want a range from low to high`,
		"0 0 ?,1 * *":                  "or ? alone",
		"0 0 * JU *":                   `month field has "JU", want 1-12 or JAN-DEC`,
		"0 0 9 ? * 0 *":                "in Quartz 1 is Sunday",
		"0 0 9 * * * *":                "exactly one of the day and weekday fields must be ?",
		"0 */60 9 * * ? *":             "at most 59 in Quartz",
		"0 0 9 ? * 1#1,2#2 *":          "no lists",
		"0 0 9 * * ? 2200":             `year field has "2200", want 1970-2199`,
		"18446744073709551617 * * * *": "minute field",
		"0 9 * * * (vixie)":            `dialect is "vixie"`,
		"0 9 * * * (Quartz)":           "Quartz wants 6 or 7",
		"@reboot":                      `macro "@reboot"`,
		"@daily 5":                     `"5" after @daily`,
		"@every":                       "want a positive duration",
		"@every 1mo":                   "give days",
		"@every 2h -1h":                "want a positive duration",
		"@every 2000000h 2000000h":     "want a positive duration",
		strings.Repeat("1,", 1<<20):    "want at most 4096",
	} {
		_, err := cron.Parse(expr)
		require.ErrorIs(t, err, timeutil.ErrInvalid, want)
		assert.Contains(t, err.Error(), want)
		assert.Less(t, len(err.Error()), 300)
	}
	for _, expr := range []string{"@every 1h", "* * * * *", "nonsense"} {
		_, err := cron.Exclude(expr)
		assert.ErrorIs(t, err, timeutil.ErrInvalid, expr)
	}
}

func TestNext(t *testing.T) {
	for _, c := range []struct {
		expr, after string
		want        []string
	}{
		{"0 0 30 2 *", "2027-01-01T00:00:00Z", []string{}},
		{"TZ=America/New_York * * 31 4 *", "2027-01-01T00:00:00Z", []string{}},
		{"0 0 20 19 8 ? 2029", "2027-01-01T00:00:00Z", []string{"2029-08-19T20:00:00Z"}},
		{"0 0 0 29 2 MON", "2072-03-01T00:00:00Z", []string{"2112-02-29T00:00:00Z", "2140-02-29T00:00:00Z"}},
		{"TZ=Pacific/Apia 0 12 30 12 *", "2011-06-01T00:00:00Z", []string{"2011-12-31T00:00:00+14:00", "2012-12-30T12:00:00+14:00"}},
		{"TZ=Pacific/Apia 0 * 30 12 *", "2011-06-01T00:00:00Z", []string{"2012-12-30T00:00:00+14:00", "2012-12-30T01:00:00+14:00"}},
		{"TZ=America/New_York 30 2 14 3 *", "2026-06-01T00:00:00Z", []string{"2027-03-14T03:00:00-04:00", "2028-03-14T02:30:00-04:00"}},
		{"TZ=America/Sao_Paulo 0 30 * 16 2 ? 2019", "2019-02-16T23:40:00-02:00", []string{"2019-02-16T23:30:00-03:00"}},
		{"@every 90m", "2027-01-01T00:10:00Z", []string{"2027-01-01T01:40:00Z", "2027-01-01T03:10:00Z"}},
	} {
		assert.Equal(t, c.want, firings(parse(t, c.expr), instant(t, c.after), 2), c.expr)
	}
	assert.Zero(t, new(cron.Expression).Next(time.Unix(0, 0)))
}

func TestStringAndOptions(t *testing.T) {
	tokyo := cron.WithLocation(zone(t, "Asia/Tokyo"))
	for want, e := range map[string]*cron.Expression{
		"0 9 * * *":                    parse(t, " 0  9 * * *\r\n", nil, cron.WithLocation(nil), cron.WithDialect("")),
		"CRON_TZ=Asia/Tokyo 0 9 * * *": parse(t, "0 9 * * *", tokyo),
		"CRON_TZ=UTC 0 9 * * *":        parse(t, "TZ=UTC 0 9 * * *", tokyo),
		"0 0 9 ? * MON":                parse(t, "0 0 9 ? * MON", cron.WithDialect(cron.Spring)),
		"0 0 9 ? * 2 (Spring)":         parse(t, "0 0 9 ? * 2", cron.WithDialect(cron.Spring)),
		"0 0 9 ? * 2 (Quartz)":         parse(t, "0 0 9 ? * 2 (QUARTZ)", cron.WithDialect(cron.Spring)),
		"@daily":                       parse(t, "@daily", cron.WithDialect(cron.Quartz)),
	} {
		assert.Equal(t, want, e.String())
		assert.Zero(t, e.Period())
	}
	assert.Equal(t, 1500*time.Millisecond, parse(t, "@every 1.5s").Period())
}

func FuzzParse(f *testing.F) {
	for _, expr := range []string{
		"*/5 1-3,7 L JAN-MAR 5#2", "0 0 22-2/2 L-3W,15W * ? 2030/4", "0 0 9 ? * 6L (Quartz)", "0 0 9 ? * SUN-SAT/2",
		"CRON_TZ=Pacific/Apia 0 * 30 12 *", "@every 1h30m", "@daily", "0\t0\t0\t31W\t*\t?",
	} {
		for dialect := range uint8(5) {
			f.Add(expr, dialect, uint32(1325000000))
		}
	}
	newYork := zone(f, "America/New_York")
	f.Fuzz(func(t *testing.T, expr string, dialect uint8, seconds uint32) {
		e, err := cron.Parse(expr, cron.WithDialect([]cron.Dialect{"", cron.Unix, cron.Spring, cron.Quartz, cron.Robfig}[dialect%5]))
		if err != nil {
			require.ErrorIs(t, err, timeutil.ErrInvalid)
			require.NotContains(t, err.Error(), "\n")
			return
		}
		require.NotEmpty(t, e.Describe())
		after := time.Unix(int64(seconds), 0).In(newYork)
		next := e.Next(after)
		require.True(t, next.IsZero() || next.After(after))
		if len(e.String()) <= 4096 {
			require.Equal(t, firings(e, after, 3), firings(parse(t, e.String()), after, 3))
		}
	})
}
