// Package holidays reads the dates of a calendar from where people have them:
// pasted text, or an iCalendar file.
package holidays

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/punctual/punctual/internal/human"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/timeutil"
)

const yearlyLayout = "01-02"

var errTooMany = fmt.Errorf("makes more than %d dates, the most that a calendar may have", check.MaxExclusions)

const monthName = `(?P<month>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?`

// datePattern finds the ways to write a date that have only one meaning.
var datePattern = regexp.MustCompile(`(?i)\b(?:` + strings.Join([]string{
	`(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)`,
	`(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)`,
	`(?P<day>\d\d?)(?:st|nd|rd|th)?[- ]` + monthName + `[-, ]+(?P<year>\d{4})`,
	monthName + ` (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})`,
}, "|") + `)\b`)

var (
	// yearlyPattern is for a line that has no date with a year.
	yearlyPattern = regexp.MustCompile(`(?:^|[\s,;"])(\d\d?-\d\d?)\b`)
	// rangeSign ends the text between two dates that stand for all from one to the other.
	rangeSign   = regexp.MustCompile(`(?i)(?:-|~|\.\.|\bto|\buntil|\bthrough|至|到)\s*$`)
	yearInLabel = regexp.MustCompile(`(?:^|\s)(?:19|20)\d\d(?:$|[\s,;")])`)
	dayFirst    = regexp.MustCompile(`\d\d?[-/.]\d\d?[-/.]\d\d`)
)

// Pasted returns the dates in a text, sorted and each once: as YYYY-MM-DD, or as
// MM-DD for every year. A line may also have names, and after a # anything.
func Pasted(text string) (dates []string, err error) {
	for i, typed := range strings.Split(text, "\n") {
		line, _, _ := strings.Cut(human.ASCII(typed), "#")
		if line = strings.Join(strings.Fields(strings.Trim(line, "\ufeff")), " "); line == "" {
			continue
		}
		dates, err = appendLine(dates, line)
		if err == nil && len(dates) > check.MaxExclusions {
			err = errTooMany
		}
		if err != nil {
			return nil, fmt.Errorf("line %d, %.60q, %w", i+1, strings.TrimSpace(typed), err)
		}
	}
	slices.Sort(dates)
	return slices.Compact(dates), nil
}

func appendLine(dates []string, line string) ([]string, error) {
	matches := datePattern.FindAllStringSubmatchIndex(line, -1)
	if matches == nil {
		return appendYearly(dates, line)
	}
	var previous time.Time
	for i, match := range matches {
		date, err := dateOf(string(datePattern.ExpandString(nil, "$year $month $day", line, match)))
		if err != nil {
			return nil, err
		}
		first := date
		if i > 0 && rangeSign.MatchString(line[matches[i-1][1]:match[0]]) {
			first = previous
		}
		if first.After(date) {
			return nil, errors.New("has a range that ends before it starts")
		}
		for day := first; !day.After(date); day = day.AddDate(0, 0, 1) {
			if len(dates) > check.MaxExclusions {
				return nil, errTooMany
			}
			dates = append(dates, day.Format(time.DateOnly))
		}
		previous = date
	}
	return dates, checkLabel(datePattern.ReplaceAllString(line, " "))
}

func dateOf(yearMonthDay string) (time.Time, error) {
	for _, layout := range []string{"2006 1 2", "2006 Jan 2"} {
		if date, err := time.Parse(layout, yearMonthDay); err == nil {
			return date, nil
		}
	}
	return time.Time{}, errors.New("has a date that does not exist")
}

func appendYearly(dates []string, line string) ([]string, error) {
	if dayFirst.MatchString(line) {
		return nil, checkLabel(line)
	}
	matches := yearlyPattern.FindAllStringSubmatchIndex(line, -1)
	if matches == nil || matches[0][0] != 0 {
		return nil, errors.New("has no date: write 2027-12-25, or 12-25 for every year, and put notes after a #")
	}
	for i, match := range matches {
		if i > 0 && rangeSign.MatchString(line[matches[i-1][1]:match[0]]) {
			return nil, errors.New("has a range with no year: give the years, or list each day")
		}
		day, err := timeutil.ParseMonthDay(line[match[2]:match[3]])
		if err != nil {
			return nil, errors.New("has a date that does not exist: the month comes first, as in 12-25")
		}
		dates = append(dates, fmt.Sprintf("%02d-%02d", day.Month, day.Day))
	}
	return dates, checkLabel(yearlyPattern.ReplaceAllString(line, " "))
}

// checkLabel refuses what is left of a line if a day may be hiding in it.
func checkLabel(label string) error {
	switch {
	case dayFirst.MatchString(label):
		return errors.New("does not show which number is the month: write the year first, as in 2027-12-25")
	case strings.ContainsAny(yearInLabel.ReplaceAllString(label, " "), "0123456789"):
		return errors.New("has a number that is no whole date: write each date in full, and put notes after a #")
	}
	return nil
}
