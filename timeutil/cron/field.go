package cron

import (
	"fmt"
	"math/bits"
	"strings"
)

// A set holds numbers from 0 to 63. Bit n says whether n is a member.
type set uint64

func (s set) has(n int) bool { return s>>uint(n)&1 != 0 }

// from returns the least member that is at least n, or 64 or more if none is.
func (s set) from(n int) int { return n + bits.TrailingZeros64(uint64(s>>uint(n))) }

func (s set) least() int { return bits.TrailingZeros64(uint64(s)) }

func (s set) members() []int {
	var members []int
	for ; s != 0; s &= s - 1 {
		members = append(members, s.least())
	}
	return members
}

// A field is the grammar of one position in an expression.
type field struct {
	name     string
	min, max int
	names    []string // in capitals, of the values from min on
	want     string   // what an error says that the field takes
}

var (
	monthNames = []string{
		"JANUARY", "FEBRUARY", "MARCH", "APRIL", "MAY", "JUNE",
		"JULY", "AUGUST", "SEPTEMBER", "OCTOBER", "NOVEMBER", "DECEMBER",
	}
	weekdayNames = []string{"SUNDAY", "MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY", "SATURDAY"}

	secondField = &field{"second", 0, 59, nil, "0-59"}
	minuteField = &field{"minute", 0, 59, nil, "0-59"}
	hourField   = &field{"hour", 0, 23, nil, "0-23"}
	monthField  = &field{"month", 1, 12, monthNames, "1-12 or JAN-DEC"}
	yearField   = &field{"year", minYear, maxYear, nil, "1970-2199"}

	unixDayField   = &field{"day", 1, 31, nil, "1-31, L, LW, or ? alone (Unix has no L-n or nW)"}
	springDayField = &field{"day", 1, 31, nil, "1-31, L, L-n (n up to 30), LW, nW, or ? alone"}
	quartzDayField = &field{"day", 1, 31, nil, "1-31, L, L-n (n up to 30), LW, nW, L-nW, or ? alone"}

	unixWeekdayField   = &field{"weekday", 0, 7, weekdayNames, "0-7 (0 and 7 are Sunday), SUN-SAT, one of those with L or #1-#5, or ? alone"}
	springWeekdayField = &field{"weekday", 0, 7, weekdayNames, "0-7 (0 and 7 are Sunday), SUN-SAT, one of those with L or #1-#5, or ? alone"}
	quartzWeekdayField = &field{"weekday", 1, 7, weekdayNames, "1-7 (in Quartz 1 is Sunday), SUN-SAT, one of those with L or #1-#5, or ? alone"}
)

// A series is the values first, first + step and so on, up to last. If it wraps
// around, as the hours 22-2 do, last goes past the field's maximum: there it is 26.
type series struct{ first, last, step int }

// parse reads a whole field: one or more series, with commas between.
func (f *field) parse(d Dialect, text string) (set, error) {
	var all set
	for more := true; more; {
		var token string
		token, text, more = strings.Cut(text, ",")
		s, err := f.parseSet(d, token)
		if err != nil {
			return 0, err
		}
		all |= s
	}
	return all, nil
}

func (f *field) parseSet(d Dialect, token string) (set, error) {
	r, err := f.parseSeries(d, token)
	if err != nil {
		return 0, err
	}
	if r.step == 1 && r.last <= f.max {
		return set(2)<<uint(r.last) - set(1)<<uint(r.first), nil
	}
	var s set
	for n := r.first; n <= r.last; n += r.step {
		if n <= f.max {
			s |= 1 << uint(n)
		} else {
			s |= 1 << uint(n-f.size())
		}
	}
	return s, nil
}

func (f *field) size() int { return f.max - f.min + 1 }

// parseSeries reads "*", "a" or "a-b", each with or without "/step".
func (f *field) parseSeries(d Dialect, token string) (series, error) {
	base, step, stepped := strings.Cut(token, "/")
	low, high, ranged := strings.Cut(base, "-")
	r, ok := series{f.min, f.max, 1}, true
	switch {
	case base == "*" || base == "" && stepped && d == Quartz:
		if f == springWeekdayField {
			r.first = 1 // Spring's week starts on Monday
		}
	case ranged:
		r.first, r.last, ok = f.bounds(low, high)
	default:
		if r.first, ok = f.value(base); !stepped {
			r.last = r.first
		}
	}
	if !ok {
		return r, f.refuse(token, f.want)
	}
	if stepped {
		r.step, ok = number(step)
		if _, single := number(base); ok && r.step == 0 && single && d == Quartz {
			return series{r.first, r.first, 1}, nil // xxl-job and Quartz 2.3 take n/0 as n
		}
		if !ok || r.step == 0 {
			return r, f.refuse(token, "a step of 1 or more after /")
		}
		if d == Quartz && !ranged && r.step > f.max {
			return r, f.refuse(token, fmt.Sprintf("a step of at most %d in Quartz", f.max))
		}
	}
	if r.last < r.first {
		if d != Quartz || f == yearField {
			return r, f.refuse(token, "a range from low to high; to wrap around, list two ranges")
		}
		r.last += f.size()
	}
	return r, nil
}

// bounds reads the two ends of a range. Sunday counts as 0 where it starts a
// range of weekdays, and as 7 where it ends one.
func (f *field) bounds(low, high string) (first, last int, ok bool) {
	first, lowOK := f.value(low)
	last, highOK := f.value(high)
	switch {
	case f == springWeekdayField && first == 7:
		first = 0
	case f == unixWeekdayField && first > 0 && highOK && last == 0 && high[0] != '0':
		last = 7 // MON-SUN
	}
	return first, last, lowOK && highOK
}

// value reads a number, or a name such as JANUARY, which may be cut down to three letters.
func (f *field) value(text string) (int, bool) {
	if n, ok := number(text); ok {
		return n, n >= f.min && n <= f.max
	}
	if len(text) < 3 {
		return 0, false
	}
	for i, name := range f.names {
		if upper(text[0]) == name[0] && len(text) <= len(name) && strings.EqualFold(text, name[:len(text)]) {
			if i == 0 && f == springWeekdayField {
				return 7, true
			}
			return f.min + i, true
		}
	}
	return 0, false
}

func (f *field) refuse(token, want string) error {
	if token == "" {
		return fmt.Errorf(`%s field has "" beside a comma: remove the comma, or add a value`, f.name)
	}
	return fmt.Errorf("%s field has %.40q, want %s", f.name, token, want)
}

// number reads decimal digits, with no sign. It caps the result at a value that
// no field takes, so that a long number cannot overflow.
func number(text string) (n int, ok bool) {
	for i := range len(text) {
		digit := text[i] - '0'
		if digit > 9 {
			return 0, false
		}
		n = min(n*10+int(digit), 1<<20)
	}
	return n, text != ""
}

// upper turns a lower-case ASCII letter into a capital. It garbles other bytes,
// so use the result only to compare it with a capital letter.
func upper(c byte) byte { return c &^ ('a' - 'A') }
