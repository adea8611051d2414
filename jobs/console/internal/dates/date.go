// Package dates reads dates and times as people type them. Every date field of
// the console goes through it, so they all take the same spellings.
package dates

import (
	"errors"
	"regexp"
	"strings"
	"time"
)

// monthName captures the first three letters, which is the form that time.Parse takes.
const monthName = `(?P<month>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?`

// datePattern matches the ways to write a date that have only one meaning.
// It leaves out 01/02/2027, whose month depends on the writer's country.
var datePattern = regexp.MustCompile(`(?i)\b(?:` + strings.Join([]string{
	`(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)`,
	`(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)`,
	`(?P<day>\d\d?)(?:st|nd|rd|th)?[- ]` + monthName + `[-, ]+(?P<year>\d{4})`,
	monthName + ` (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})`,
}, "|") + `)\b日?`)

// The errors of [Cut].
var (
	ErrNoDate     = errors.New("has no date")
	ErrImpossible = errors.New("has a date that does not exist")
)

// Cut finds the first date in a text. It returns that day's midnight in UTC, and
// the text on either side of the date.
func Cut(text string) (before string, date time.Time, after string, err error) {
	match := datePattern.FindStringSubmatchIndex(text)
	if match == nil {
		return text, time.Time{}, "", ErrNoDate
	}
	yearMonthDay := string(datePattern.ExpandString(nil, "$year $month $day", text, match))
	for _, layout := range []string{"2006 1 2", "2006 Jan 2"} {
		if date, err = time.Parse(layout, yearMonthDay); err == nil {
			return text[:match[0]], date, text[match[1]:], nil
		}
	}
	return text, time.Time{}, "", ErrImpossible
}
