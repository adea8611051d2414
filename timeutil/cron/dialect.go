package cron

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/punctual/punctual/timeutil"
)

// Dialect is a system's way of reading an expression. The zero value stands
// for whichever fits.
type Dialect string

// The dialects.
const (
	Unix   Dialect = "unix"   // crontab: five fields, Sunday is 0 or 7
	Spring Dialect = "spring" // @Scheduled: six fields, Sunday is 0 or 7
	Quartz Dialect = "quartz" // Quartz and xxl-job: six or seven fields, Sunday is 1
)

// ParseDialect reads a dialect's name in any case. "" and "auto" give the zero Dialect.
func ParseDialect(name string) (Dialect, error) {
	switch d := Dialect(strings.ToLower(strings.TrimSpace(name))); d {
	case "", "auto":
		return "", nil
	case Unix, Spring, Quartz:
		return d, nil
	}
	return "", fmt.Errorf("%w: dialect is %.40q, want unix, spring or quartz", timeutil.ErrInvalid, name)
}

// title is the name as it is written in a sentence.
func (d Dialect) title() string { return strings.ToUpper(string(d[:1])) + string(d[1:]) }

// ErrAmbiguous marks an expression that Spring and Quartz read differently.
var ErrAmbiguous = errors.New("ambiguous cron expression")

// AmbiguousError holds both readings of an expression. It is [ErrAmbiguous]
// and [timeutil.ErrInvalid].
type AmbiguousError struct{ Spring, Quartz *Expression }

func (e *AmbiguousError) Error() string {
	return fmt.Sprintf("%v %.80q: in Spring it means %q, in Quartz %q; "+
		`choose a dialect (cron.WithDialect, or add " (Spring)" or " (Quartz)"), or name weekdays, as in MON`,
		ErrAmbiguous, e.Spring.fieldText(), e.Spring.Describe(), e.Quartz.Describe())
}

// Unwrap returns [ErrAmbiguous] and [timeutil.ErrInvalid].
func (*AmbiguousError) Unwrap() []error { return []error{ErrAmbiguous, timeutil.ErrInvalid} }

// detect reads the fields in the dialect that fits them.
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

// readAlike spares most expressions their second reading. The dialects part
// only over nW at the end of a month, numbers in the weekday field, and SUN-SUN.
func readAlike(quartz *dates, weekday string) bool {
	if weekday == "?" {
		return quartz.nearest < 1<<28
	}
	return !strings.ContainsFunc(weekday, unicode.IsDigit) &&
		(!quartz.weekdays.has(int(time.Sunday)) || !strings.Contains(weekday, "-"))
}

// springAccepts reports whether Spring itself would take text that we can read
// as Spring. It is stricter about case in the day field, and about tabs.
func springAccepts(text, day string) bool {
	hasBareTab := func(field string) bool { return strings.Contains(strings.TrimSpace(field), "\t") }
	return !strings.ContainsAny(day, "lw") && !slices.ContainsFunc(strings.Split(text, " "), hasBareTab)
}
