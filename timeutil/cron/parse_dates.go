package cron

import (
	"errors"
	"strings"
)

// parse reads the day, month, weekday and, if there is one, year fields.
func (s *dates) parse(d Dialect, fields []string) (err error) {
	day, month, weekday := fields[0], fields[1], fields[2]
	if err = s.parseDays(d, day); err != nil {
		return err
	}
	if s.months, err = monthField.parse(d, month); err != nil {
		return err
	}
	if err = s.parseWeekdays(d, weekday); err != nil {
		return err
	}
	if d == Quartz && (day == "?") == (weekday == "?") {
		return errors.New("in Quartz exactly one of the day and weekday fields must be ?")
	}
	if len(fields) > 3 && fields[3] != "*" {
		if err = s.parseYears(fields[3]); err != nil {
			return err
		}
	}
	s.skipFinalSunday = d == Spring && s.nearest != 0
	s.combine(d == Unix && restricts(day) && restricts(weekday))
	return nil
}

// restricts reports whether cron takes a day or weekday field to narrow the days.
// Like cron, it looks only at the first character, so */2 does not count.
func restricts(field string) bool { return field[0] != '*' && field[0] != '?' }

// combine records whether a date must match both the day and the weekday field,
// or only either of them, and then works out whether every day matches.
func (s *dates) combine(either bool) {
	s.either = either
	if either && (s.days == allDays || s.weekdays == allWeekdays) {
		s.either, s.days, s.weekdays = false, allDays, allWeekdays
	}
	s.daily = s.days == allDays && s.weekdays == allWeekdays && s.months == allMonths && !s.hasYears
}

func (s *dates) parseDays(d Dialect, text string) error {
	if text == "*" || text == "?" {
		s.days = allDays
		return nil
	}
	f := quartzDayField
	switch d {
	case Unix:
		f = unixDayField
	case Spring:
		f = springDayField
	}
	for token := range strings.SplitSeq(text, ",") {
		if s.addSpecialDay(d, token) {
			continue
		}
		days, err := f.parseSet(d, token)
		if err != nil {
			return err
		}
		s.days |= days
	}
	return nil
}

// addSpecialDay adds the token if it is a form with L or W that the dialect has,
// and reports whether it was.
func (s *dates) addSpecialDay(d Dialect, token string) bool {
	token, nearest := cutLetter(token, 'W')
	if token == "" || upper(token[0]) != 'L' {
		day, ok := quartzDayField.value(token)
		if ok = ok && nearest && d != Unix; ok {
			s.nearest |= 1 << day
		}
		return ok
	}
	back := 0
	if token = token[1:]; token != "" {
		var ok bool
		back, ok = number(token[1:])
		if !ok || token[0] != '-' || back > 30 || d == Unix || d == Spring && nearest {
			return false
		}
	}
	if nearest {
		s.nearestFromEnd |= 1 << back
	} else {
		s.fromEnd |= 1 << back
	}
	return true
}

func (s *dates) parseWeekdays(d Dialect, text string) error {
	f := quartzWeekdayField
	switch {
	case text == "*" || text == "?":
		s.weekdays = allWeekdays
		return nil
	case d == Unix:
		f = unixWeekdayField
	case d == Spring:
		f = springWeekdayField
	case text == "L" || text == "l":
		text = "SAT"
	}
	for token := range strings.SplitSeq(text, ",") {
		if s.addSpecialWeekday(f, token) {
			if d == Quartz && token != text {
				return f.refuse(text, "L or # by itself: Quartz has no lists of them")
			}
			continue
		}
		values, err := f.parseSet(d, token)
		if err != nil {
			return err
		}
		values >>= uint(f.min)
		s.weekdays |= (values | values>>7) & allWeekdays
	}
	return nil
}

// addSpecialWeekday adds the token if it is a weekday with L or #n, and reports whether it was.
func (s *dates) addSpecialWeekday(f *field, token string) bool {
	name, last := cutLetter(token, 'L')
	nth := 0
	if !last {
		var count string
		name, count, _ = strings.Cut(token, "#")
		if nth, _ = number(count); nth < 1 || nth > 5 {
			return false
		}
	}
	value, ok := f.value(name)
	switch weekday := (value - f.min) % 7; {
	case !ok:
	case last:
		s.lastWeekdays |= 1 << weekday
	default:
		s.nthWeekdays |= 1 << (7*(nth-1) + weekday)
	}
	return ok
}

func (s *dates) parseYears(text string) error {
	s.hasYears = true
	for token := range strings.SplitSeq(text, ",") {
		r, err := yearField.parseSeries(Quartz, token)
		if err != nil {
			return err
		}
		for n := r.first - minYear; n <= r.last-minYear; n += r.step {
			s.years[n/64] |= 1 << (n % 64)
		}
	}
	return nil
}

// cutLetter cuts a letter, in either case, from the end of a token.
func cutLetter(token string, capital byte) (string, bool) {
	if n := len(token) - 1; n >= 0 && upper(token[n]) == capital {
		return token[:n], true
	}
	return token, false
}
