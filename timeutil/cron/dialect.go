package cron

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Dialect is a system's way of reading an expression. The zero value stands
// for whichever fits.
type Dialect string

// The dialects.
const (
	Unix   Dialect = "unix"   // crontab: five fields, Sunday is 0 or 7
	Spring Dialect = "spring" // @Scheduled: six fields, Sunday is 0 or 7
	Quartz Dialect = "quartz" // Quartz and xxl-job: six or seven fields, Sunday is 1
	Robfig Dialect = "robfig" // robfig/cron and gocron: five or six fields; taken only when named
)

// ParseDialect reads a dialect's name in any case. "" and "auto" give the zero Dialect.
func ParseDialect(name string) (Dialect, error) {
	switch d := Dialect(strings.ToLower(strings.TrimSpace(name))); d {
	case "", "auto":
		return "", nil
	case Unix, Spring, Quartz, Robfig:
		return d, nil
	}
	return "", invalidf("dialect is %.40q, want unix, spring, quartz or robfig", name)
}

// title is the name as it is written in a sentence.
func (d Dialect) title() string { return strings.ToUpper(string(d[:1])) + string(d[1:]) }

// detect reads the fields in the dialect that fits them. Six fields with exactly
// one ? may be Quartz or Spring. If both take them, and mean different days, it
// returns an [AmbiguousError].
func (e *Expression) detect(fields []string) error {
	switch {
	case len(fields) == 5:
		return e.read(Unix, fields)
	case len(fields) == 7:
		return e.read(Quartz, fields)
	case len(fields) != 6:
		return fmt.Errorf("has %d fields, want 5 (Unix), 6 (Spring or Quartz) or 7 (Quartz)", len(fields))
	case (fields[3] == "?") == (fields[5] == "?"):
		return e.read(Spring, fields)
	}
	if err := e.read(Quartz, fields); err != nil {
		if e.read(Spring, fields) == nil {
			return nil
		}
		return err
	}
	if readAlike(&e.dates, fields[5]) {
		return nil
	}
	spring := *e
	if spring.read(Spring, fields) != nil || !springAccepts(e.text, fields[3]) || spring.dates.same(&e.dates) {
		return nil
	}
	return &AmbiguousError{Spring: new(spring), Quartz: e}
}

// readAlike reports whether Spring is sure to mean the same as Quartz, so that the
// fields need not be parsed again. The two differ only in nW at the end of a
// month, in numbers in the weekday field, and in ranges such as SUN-SUN.
func readAlike(quartz *dates, weekday string) bool {
	if weekday == "?" {
		return quartz.nearest < 1<<28
	}
	return !strings.ContainsFunc(weekday, unicode.IsDigit) &&
		(!quartz.weekdays.has(int(time.Sunday)) || !strings.Contains(weekday, "-"))
}

// springAccepts reports whether Spring itself would accept the text. Unlike our
// parser, it refuses a lower-case l or w in the day field, and a tab between
// fields. Text that it refuses cannot have come from Spring, so is not ambiguous.
func springAccepts(text, day string) bool {
	hasBareTab := func(field string) bool { return strings.Contains(strings.TrimSpace(field), "\t") }
	return !strings.ContainsAny(day, "lw") && !slices.ContainsFunc(strings.Split(text, " "), hasBareTab)
}
