package holidays

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/teambition/rrule-go"
)

// The rrule library cannot be interrupted, and it searches up to the year 9999
// for a rule's next date. These limits keep one such search to a fraction of a
// second, and are far above what the rule of a holiday needs.
const (
	maxRuleLength = 300
	maxPositions  = 7 // in BYSETPOS
	maxInterval   = 1000
)

// repeat lists the starts that an RRULE gives, from last year to YearsAhead.
func repeat(text string, first time.Time, thisYear int) (_ []time.Time, err error) {
	defer func() {
		// The library indexes past its tables for a day that no month has, such as BYDAY=9MO.
		if recover() != nil {
			err = errors.New("has an RRULE that names a day which does not exist")
		}
	}()
	options, err := readRule(text)
	if err != nil {
		return nil, err
	}
	from := time.Date(thisYear-1, time.January, 1, 0, 0, 0, 0, time.UTC)
	until := from.AddDate(YearsAhead+2, 0, 0).Add(-time.Second)
	options.Dtstart = first
	if options.Until.IsZero() { // the library would stop 290 years after the start, which some programs put in 1601
		options.Until = until
	}
	rule, err := rrule.NewRRule(*options)
	if err != nil {
		return nil, fmt.Errorf("has an RRULE that cannot be read: %.100w", err)
	}
	return rule.Between(from, until, true), nil
}

func readRule(text string) (*rrule.ROption, error) {
	if len(text) > maxRuleLength {
		return nil, fmt.Errorf("has an RRULE that is longer than %d characters", maxRuleLength)
	}
	options, err := rrule.StrToROption(strings.TrimSuffix(text, ";"))
	switch {
	case err != nil:
		return nil, fmt.Errorf("has an RRULE that cannot be read: %.100w", err)
	case options.Freq > rrule.DAILY || max(len(options.Byhour), len(options.Byminute), len(options.Bysecond)) > 1:
		return nil, errors.New("repeats more than once a day")
	case options.Freq == rrule.DAILY && len(options.Bysetpos) > 0:
		return nil, errors.New("has a daily RRULE with BYSETPOS, which picks among the days of a week, a month or a year")
	case len(options.Bysetpos) > maxPositions:
		return nil, fmt.Errorf("has an RRULE with more than %d numbers in BYSETPOS", maxPositions)
	case options.Interval > maxInterval:
		return nil, fmt.Errorf("has an RRULE with an INTERVAL above %d", maxInterval)
	}
	return options, nil
}
