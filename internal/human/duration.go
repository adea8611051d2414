package human

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode"
)

// A unit is a multiple of a base that [time.ParseDuration] knows: a day is 24 times "h".
type unit struct {
	base  string
	times time.Duration
}

func unitNamed(name string) (unit, error) {
	switch name {
	case "ns", "us", "µs", "μs":
		return unit{name, 1}, nil
	case "ms", "msec", "millis", "millisecond", "milliseconds":
		return unit{"ms", 1}, nil
	case "s", "sec", "secs", "second", "seconds":
		return unit{"s", 1}, nil
	case "m", "min", "mins", "minute", "minutes":
		return unit{"m", 1}, nil
	case "h", "hr", "hrs", "hour", "hours":
		return unit{"h", 1}, nil
	case "d", "day", "days":
		return unit{"h", 24}, nil
	case "w", "wk", "week", "weeks":
		return unit{"h", 7 * 24}, nil
	case "mo", "month", "months", "y", "yr", "year", "years":
		return unit{}, errUneven
	}
	return unit{}, errForm
}

var (
	errForm    = errors.New("write a number and a unit, such as 500ms, 30s, 1h30m, 3d or 2w")
	errUneven  = errors.New("months and years vary in length, so give days, such as 30d, or use a cron expression")
	errTooLong = errors.New("the longest is 292 years")
)

// Duration reads what [time.ParseDuration] does, and also days of 24 hours
// ("3d"), weeks ("2w"), units in words ("1 hour 30 minutes") and ISO 8601
// ("PT15M"), in either case.
func Duration(text string) (time.Duration, error) {
	plain := strings.ToLower(strings.TrimSpace(ASCII(text)))
	plain, negative := strings.CutPrefix(plain, "-")
	d, err := sumOfParts(strings.TrimPrefix(plain, "+"))
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a duration: %w", text, err)
	}
	if negative {
		d = -d
	}
	return d, nil
}

func sumOfParts(text string) (sum time.Duration, err error) {
	if text == "0" {
		return 0, nil
	}
	if iso, ok := strings.CutPrefix(text, "p"); ok {
		date, clock, _ := strings.Cut(iso, "t")
		if strings.Contains(date, "m") { // before the T, an M is a month
			return 0, errUneven
		}
		text = date + clock
	}
	for more := true; more; more = text != "" {
		var number, name string
		number, text = leading(text, isNumeric)
		name, text = leading(text, unicode.IsLetter)
		u, err := unitNamed(name)
		if err != nil {
			return 0, err
		}
		part, err := time.ParseDuration(number + u.base)
		if err != nil {
			return 0, errForm
		}
		if part > (math.MaxInt64-sum)/u.times {
			return 0, errTooLong
		}
		sum += part * u.times
	}
	return sum, nil
}

func isNumeric(r rune) bool { return r >= '0' && r <= '9' || r == '.' }

// leading returns the runes of one kind with which text starts, and the rest without its outer blanks.
func leading(text string, isKind func(rune) bool) (found, rest string) {
	rest = strings.TrimLeftFunc(text, isKind)
	return text[:len(text)-len(rest)], strings.TrimSpace(rest)
}
