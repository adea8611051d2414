package holidays_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs/console/internal/holidays"
	"github.com/punctual/punctual/timeutil"
)

var isoDate = regexp.MustCompile(`\b\d{4}-\d\d-\d\d\b`)

func FuzzPasted(f *testing.F) {
	for _, text := range []string{
		"2027-03-26 Good Friday\n12-25 # every year", "Tuesday, January 5, 2027 to Friday, January 8, 2027",
		"2027年10月1日至2027年10月3日", `"3 May 2027","Bank holiday 2027"`, "20270531/20270602", "2027-01-01, 2027-01-05",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		dates, err := holidays.Pasted(text)
		if err != nil {
			require.Regexp(t, `^line \d+, `, err.Error())
			return
		}
		for _, date := range dates {
			_, dateErr := timeutil.ParseDate(date)
			_, yearlyErr := timeutil.ParseMonthDay(date)
			require.True(t, dateErr == nil || yearlyErr == nil, "a calendar cannot store %q", date)
		}
		again, err := holidays.Pasted(strings.Join(dates, "\n"))
		require.NoError(t, err)
		require.Equal(t, dates, again, "the form shows what was saved, and must read it back the same")
		for line := range strings.Lines(text) {
			line, _, _ = strings.Cut(strings.ReplaceAll(line, "＃", "#"), "#")
			for _, date := range isoDate.FindAllString(line, -1) {
				require.Contains(t, dates, date, "a date was dropped")
			}
		}
	})
}

func FuzzICS(f *testing.F) {
	for _, event := range []string{
		"DTSTART:20251127 RRULE:FREQ=YEARLY;BYMONTH=11;BYDAY=4TH;UNTIL=20291231", "DTSTART:20270101 RRULE:FREQ=MONTHLY;BYDAY=53MO,-9FR",
		"DTSTART:20270101 RRULE:FREQ=YEARLY;BYEASTER=-2;BYWEEKNO=13", "DTSTART:20270201T090000Z DURATION:P1D RDATE:20270301/P2D EXDATE:20270201",
		"DTSTART:20270101 RRULE:FREQ=YEARLY;BYEASTER=999", "DTSTART:20270101 RRULE:FREQ=YEARLY;BYMONTH=12;BYDAY=9MO",
	} {
		f.Add(event)
	}
	f.Fuzz(func(t *testing.T, event string) {
		if text, err := holidays.ICS(t.Context(), strings.NewReader(file(event)), now); err == nil {
			_, err = holidays.Pasted(text)
			require.NoError(t, err, "the dates of a file go into the form, which must read them")
		}
	})
}
