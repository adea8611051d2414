// Package holidays reads the dates of a calendar from where people have them:
// pasted text, or an iCalendar file.
package holidays

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/punctual/punctual/internal/human"
	"github.com/punctual/punctual/jobs/console/internal/dates"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/timeutil"
)

const yearlyLayout = "01-02"

var (
	errTooMany = fmt.Errorf("makes more than %d dates, the most that a calendar may have", check.MaxExclusions)
	errSeveral = errors.New(`has several dates: put "to" between the two ends of a range, or give each date a line of its own`)
)

const (
	weekday   = `(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\.?|(?:星期|周)[一二三四五六日天])`
	rangeWord = `(?:to|until|till?|through|thru)`
	// padding is what may stand between a date and the sign of its range.
	padding = `(?:[ ,"()]|` + weekday + `)*`
)

var (
	// rangeSign matches the whole text between the two ends of a range. A slash
	// counts only with no blanks around it, as in ISO 8601, since people also list with it.
	rangeSign = regexp.MustCompile(`(?i)^(?:/|` + padding + `(?:-+>?|=>|→|~|〜|\.\.\.?|…|至|到|` + rangeWord + `)` + padding + `)$`)
	// openRange matches a label whose date, marked by #, is one end of a range that has no other.
	openRange = regexp.MustCompile(`(?i)(?:\b` + rangeWord + `|至|到)` + padding + `#|#` + padding + `(?:` + rangeWord + `\b|至|到|→|->)`)
	// yearlyDate matches a month and a day at the start of a text.
	yearlyDate = regexp.MustCompile(`^\d\d?-\d\d?\b`)
	// yearInLabel matches the year in a name such as "New Year 2027".
	yearInLabel = regexp.MustCompile(`(?:^|[\s(])(?:19|20)\d\d(?:$|[\s,;")])`)
	// ambiguousDate matches a date such as 01/02/2027.
	ambiguousDate = regexp.MustCompile(`\d\d?[-/.]\d\d?[-/.]\d\d`)
)

// Pasted returns the dates in a text, sorted and each once: as YYYY-MM-DD, or as
// MM-DD for every year. A line has one date or one range. It may also have a
// name, and after a # anything.
func Pasted(text string) ([]string, error) {
	found, written := map[string]bool{}, 0
	for i, typed := range strings.Split(text, "\n") {
		line, _, _ := strings.Cut(human.ASCII(typed), "#")
		line = strings.Join(strings.Fields(strings.Trim(line, "\ufeff")), " ")
		if strings.Trim(line, ` ,;"`) == "" { // a spreadsheet's empty row still has its separators
			continue
		}
		days, err := readLine(line)
		if written += len(days); written > check.MaxExclusions {
			err = errTooMany
		}
		if err != nil {
			return nil, fmt.Errorf("line %d, %.60q, %w", i+1, strings.TrimSpace(typed), err)
		}
		for _, day := range days {
			found[day] = true
		}
	}
	return slices.Sorted(maps.Keys(found)), nil
}

func readLine(line string) ([]string, error) {
	before, first, after, err := dates.Cut(line)
	if errors.Is(err, dates.ErrNoDate) {
		return readYearly(line)
	}
	if err != nil {
		return nil, err
	}
	last := first
	switch between, second, rest, err := dates.Cut(after); {
	case errors.Is(err, dates.ErrNoDate):
	case err != nil:
		return nil, err
	case !rangeSign.MatchString(between):
		return nil, errSeveral
	default:
		last, after = second, rest
	}
	if err := checkLabel(before, after); err != nil {
		return nil, err
	}
	return daysOfRange(first, last)
}

func daysOfRange(first, last time.Time) (days []string, _ error) {
	if first.After(last) {
		return nil, errors.New("has a range that ends before it starts")
	}
	if last.After(first.AddDate(0, 0, check.MaxExclusions)) {
		return nil, errTooMany
	}
	for day := first; !day.After(last); day = day.AddDate(0, 0, 1) {
		days = append(days, day.Format(time.DateOnly))
	}
	return days, nil
}

// readYearly reads a line that has no date with a year.
func readYearly(line string) ([]string, error) {
	if ambiguousDate.MatchString(line) {
		return nil, checkLabel("", line)
	}
	line = strings.TrimLeft(line, `"`)
	monthDay := yearlyDate.FindString(line)
	if monthDay == "" {
		return nil, errors.New("has no date: write 2027-12-25, a range as 2027-12-24 to 2027-12-31, or 12-25 for every year, and put a # before a heading or a note")
	}
	day, err := timeutil.ParseMonthDay(monthDay)
	if err != nil {
		return nil, errors.New("has a date that does not exist: the month comes first, as in 12-25")
	}
	if err := checkLabel("", line[len(monthDay):]); err != nil {
		return nil, errors.New("has more than one date with no year: give each a line of its own, or write a range with its years. Put notes after a #")
	}
	return []string{fmt.Sprintf("%02d-%02d", day.Month, day.Day)}, nil
}

// checkLabel looks at the text on either side of a line's date or range. It
// refuses any that may mean more days, which would otherwise be dropped unseen.
func checkLabel(before, after string) error {
	label := before + " # " + after
	if _, _, _, err := dates.Cut(label); err == nil {
		return errSeveral
	}
	switch {
	case ambiguousDate.MatchString(label):
		return errors.New("does not show which number is the month: write the year first, as in 2027-12-25")
	case strings.ContainsFunc(yearInLabel.ReplaceAllString(label, " "), unicode.IsDigit):
		return errors.New("has a number that is no whole date: write each date in full, and put notes after a #")
	case openRange.MatchString(label):
		return errors.New("has a range with only one date: write both of its ends in full")
	}
	return nil
}
