package holidays_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/punctual/punctual/jobs/console/internal/holidays"
)

func TestPasted(t *testing.T) {
	for text, want := range map[string]string{
		"": "",
		"\ufeff2027-12-25\r\n\r\n 2027-1-1 \n2027-12-25":        "2027-01-01 2027-12-25",
		"2027-01-01,\n2027/3/26;\n,,\n2027.05.03\n20270531":     "2027-01-01 2027-03-26 2027-05-03 2027-05-31",
		"2027-01-01\tNew Year's Day 2027\nEaster\t2027-03-28":   "2027-01-01 2027-03-28",
		`"2027-07-05","Independence Day" # the 4th is a Sunday`: "2027-07-05",
		"Friday, December 24th, 2027\n27 dec 2027\n1-Sep-2027":  "2027-09-01 2027-12-24 2027-12-27",
		"２０２７－０１－０１\n2027年10月1日至2027年10月3日 国庆节":                 "2027-01-01 2027-10-01 2027-10-02 2027-10-03",
		"2027-12-30 to 2028-01-01\n2027-02-28 – 2027-03-01":     "2027-02-28 2027-03-01 2027-12-30 2027-12-31 2028-01-01",
		"2027-05-01..2027-05-03":                                "2027-05-01 2027-05-02 2027-05-03",
		"# every year\n12-25 Christmas\n1-1\n02-29":             "01-01 02-29 12-25",
	} {
		dates, err := holidays.Pasted(text)
		assert.NoError(t, err, text)
		assert.Equal(t, want, strings.Join(dates, " "), text)
	}
}

func TestPastedReadsARangeHoweverItIsWritten(t *testing.T) {
	lines := []string{
		"Tuesday, January 5, 2027 to Friday, January 8, 2027",
		"Winter break: Tue 5 Jan 2027 – Fri. 8 Jan 2027 (office closed)",
		"2027年1月5日（星期二）至2027年1月8日（星期五）",
	}
	for _, sign := range []string{" till ", " THRU ", " through ", " → ", "->", "/", "--", " ~ "} {
		lines = append(lines, "2027-01-05"+sign+"2027-01-08")
	}
	for _, line := range lines {
		dates, err := holidays.Pasted(line)
		assert.NoError(t, err, line)
		assert.Equal(t, []string{"2027-01-05", "2027-01-06", "2027-01-07", "2027-01-08"}, dates, line)
	}
}

func TestPastedGuessesNothing(t *testing.T) {
	for line, cause := range map[string]string{
		"01/02/2027":                           "which number is the month",
		"01-02-2027":                           "which number is the month",
		"2027-01-01, 2.3.2027":                 "which number is the month",
		"2027-02-29":                           "does not exist",
		"25-12":                                "month comes first",
		"Spring break\t2027-04-05\t2027-04-09": "several dates",
		"2027-01-01, 2027-03-26":               "several dates",
		"2027-01-01 / 2027-03-26":              "several dates",
		"2027-01-01 New Year - 2027-03-26 Good Friday": "several dates",
		"2027-01-01 to 2027-01-03 to 2027-01-05":       "several dates",
		"1-1, 02-29":                                   "more than one date with no year",
		"2027-12-24 until New Year":                    "only one date",
		"Monday to Friday, January 8, 2027":            "only one date",
		"Market 5 2027":                                "has no date",
		"Christmas":                                    "has no date",
		"Oct 1-7":                                      "a range as 2027-12-24 to 2027-12-31",
		"25 and 26 December 2027":                      "no whole date",
		"2027-10-01 to 10-07":                          "no whole date",
		"12-24 to 12-31":                               "more than one date with no year",
		"2027-10-07 ~ 2027-10-01":                      "ends before",
		"0001-01-01 to 9999-12-31":                     "more than 10000",
	} {
		_, err := holidays.Pasted("2027-01-01\n" + line)
		assert.ErrorContains(t, err, "line 2", line)
		assert.ErrorContains(t, err, cause, line)
	}
}

var now = time.Date(2027, 1, 4, 0, 0, 0, 0, time.FixedZone("", 9*3600))

// file wraps events whose lines are set apart by blanks.
func file(events ...string) string {
	text := "BEGIN:VCALENDAR\r\nVERSION:2.0\r\n"
	for _, event := range events {
		text += "BEGIN:VEVENT\r\n" + strings.ReplaceAll(event, " ", "\r\n") + "\r\nEND:VEVENT\r\n"
	}
	return text + "END:VCALENDAR\r\n"
}

func TestICS(t *testing.T) {
	const thanksgiving = "UID:t DTSTART:20251127 RRULE:FREQ=YEARLY;BYMONTH=11;BYDAY=4TH;UNTIL=20291231"
	for want, events := range map[string][]string{
		"2027-01-01":                       {"DTSTART;VALUE=DATE:20270101 DTEND;VALUE=DATE:20270102", "DTSTART:20270102 STATUS:cancelled"},
		"2027-01-02":                       {"DTSTART:20270102 DTEND:20270102"},
		"2027-10-01 2027-10-02 2027-10-03": {"DTSTART:20271001 DTEND:20271004"},
		"2027-12-31 2028-01-01":            {"DTSTART:20271231 DURATION:P2D"},
		"2027-05-03":                       {"DTSTART:20270502T150000Z DTEND:20270503T150000Z"},
		"2027-05-04":                       {`DTSTART;TZID="Romance-Standard-Time":20270504T230000`},
		"12-25 12-26":                      {"DTSTART:19701225 DTEND:19701227 RRULE:FREQ=YEARLY"},
		"2027-03-26 2028-04-14":            {"DTSTART:20270326 RDATE;VALUE=DATE:20280414,20290330 EXDATE:20290330"},
		"2026-11-26 2027-11-26 2029-11-22": {thanksgiving + " EXDATE:20281123", "UID:t RECURRENCE-ID:20271125 DTSTART:20271126"},
		"2027-02-01 2027-03-01 2027-03-02 2027-04-01 2027-04-02": {"DTSTART:20270201T090000 RDATE;VALUE=PERIOD:20270301T090000/20270302T170000,20270401T090000/P1DT2H"},
		"2026-05-25 2027-05-31":                                  {"DTSTART:16010528 RRULE:FREQ=YEARLY;BYMONTH=5;BYDAY=MO;BYSETPOS=-1;UNTIL=20271231"},
		"2036-06-01 2037-06-01":                                  {"DTSTART:20360601 RRULE:FREQ=YEARLY"},
	} {
		text, err := holidays.ICS(t.Context(), strings.NewReader(file(events...)), now)
		require.NoError(t, err, want)
		dates, err := holidays.Pasted(text)
		assert.NoError(t, err)
		assert.Equal(t, want, strings.Join(dates, " "))
	}
}

func TestICSAsItIsSaved(t *testing.T) {
	plain := strings.Replace(file(`DTSTART:20271001 SUMMARY:国庆\,1`), `\,`, "\r\n \\,\\n", 1)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	require.NoError(t, err)
	for _, saved := range []string{plain, "\ufeff" + plain, strings.ReplaceAll(plain, "\r", "") + "\n", wide, file() + plain, strings.ReplaceAll(plain, "\r", " \r"), strings.ReplaceAll(plain, "\n", "")} {
		text, err := holidays.ICS(t.Context(), strings.NewReader(saved), now)
		assert.NoError(t, err)
		assert.Equal(t, "2027-10-01 # 国庆, 1", text)
	}
}

func TestICSRefusals(t *testing.T) {
	whole := file("DTSTART:20270101", "DTSTART:20270102")
	for saved, cause := range map[string]string{
		"Date,Name\n2027-01-01,New Year":           "not an iCalendar",
		whole[:strings.LastIndex(whole, "BEGIN:")]: "cut short",
		file():                                        "no events",
		file("SUMMARY:Leap DTSTART:20270229"):         `"Leap" has the date "20270229"`,
		file("DTSTART:20270101 DTEND:99990101"):       "more than 10000",
		file("DTSTART:20270101 RRULE:FREQ=SECONDLY"):  "more than once a day",
		file("DTSTART:20270101 RRULE:FREQ=SOMETIMES"): "RRULE",
	} {
		_, err := holidays.ICS(t.Context(), strings.NewReader(saved), now)
		assert.ErrorContains(t, err, cause)
	}
}

// Each of these rules has no date, which the rrule library would search for until the year 9999.
func TestICSRefusesARuleThatCouldTakeMinutes(t *testing.T) {
	for rule, cause := range map[string]string{
		"FREQ=DAILY;BYSETPOS=" + strings.Repeat("2,", 20_000) + "2": "longer than",
		"FREQ=DAILY;BYSETPOS=2":                                  "BYSETPOS",
		"FREQ=WEEKLY;BYSETPOS=" + strings.Repeat("2,", 50) + "2": "BYSETPOS",
		"FREQ=DAILY;INTERVAL=9223372036854775807":                "INTERVAL",
	} {
		_, err := holidays.ICS(t.Context(), strings.NewReader(file("DTSTART:20270101 RRULE:"+rule)), now)
		assert.ErrorContains(t, err, cause)
	}

	ctx, leave := context.WithCancel(t.Context())
	leave()
	many := slices.Repeat([]string{"DTSTART:20270101 RRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30"}, 1000)
	_, err := holidays.ICS(ctx, strings.NewReader(file(many...)), now)
	assert.ErrorContains(t, err, "too long")
}
