package cron

import (
	"errors"
	"strings"
	"time"
)

var (
	robfigDayField     = &field{"day", 1, 31, nil, "1-31 (Robfig has no L or W)"}
	robfigWeekdayField = &field{"weekday", 0, 6, weekdayNames, "0-6 (0 is Sunday) or SUN-SAT (Robfig has no 7, L or #)"}
)

// readRobfig reads five fields, or a second and those five.
func (e *Expression) readRobfig(fields []string) error {
	if !e.hasSeconds {
		fields = append([]string{"0"}, fields...)
	}
	var sets [6]set
	either := true
	for i, f := range [...]*field{secondField, minuteField, hourField, robfigDayField, monthField, robfigWeekdayField} {
		values, open, err := f.parseRobfig(fields[i])
		if err != nil {
			return err
		}
		sets[i] = values
		switch {
		case f == robfigDayField || f == robfigWeekdayField:
			either = either && !open
		case values == 0:
			return f.refuse(fields[i], f.want)
		}
	}
	e.times = times{seconds: sets[0], minutes: sets[1], hours: sets[2]}
	e.dates = dates{days: sets[3], months: sets[4], weekdays: sets[5]}

	// Robfig lets the day or the weekday field be only commas. That field then
	// matches no day, so where either field will do, the other one decides alone.
	switch s := &e.dates; {
	case either && s.days == 0:
		s.days, either = allDays, false
	case either && s.weekdays == 0:
		s.weekdays, either = allWeekdays, false
	}
	if e.dates.days == 0 || e.dates.weekdays == 0 {
		return errors.New("a day or weekday field has only commas, want a value or *")
	}
	e.dates.combine(either)
	return nil
}

// parseRobfig reads a field, and skips empty items. open is true if an item is a
// star with no step above 1. If the day or the weekday field is open, Robfig wants
// a date to match both; otherwise either will do.
func (f *field) parseRobfig(text string) (all set, open bool, err error) {
	for token := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		base, step, stepped := strings.Cut(token, "/")
		base = robfigBase(base)
		step = strings.TrimPrefix(step, "+")
		token = base
		if stepped {
			token += "/" + step
		}
		values, err := f.parseSet(Robfig, token)
		if err != nil {
			return 0, false, err
		}
		all |= values
		if n, _ := number(step); base == "*" && n <= 1 {
			open = true
		}
	}
	return all, open, nil
}

// robfigBase rewrites a value or range in the common grammar. Robfig takes ?
// for a star in any field, ignores an end after a star, and allows a plus sign.
func robfigBase(text string) string {
	low, high, ranged := strings.Cut(text, "-")
	if low == "*" || low == "?" {
		return "*"
	}
	low = strings.TrimPrefix(low, "+")
	if ranged {
		return low + "-" + strings.TrimPrefix(high, "+")
	}
	return low
}

// robfigPeriod rounds the duration of @every as Robfig does: down to whole seconds, and at least one.
func robfigPeriod(d time.Duration) time.Duration {
	return max(d.Truncate(time.Second), time.Second)
}
