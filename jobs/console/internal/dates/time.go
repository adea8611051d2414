package dates

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/punctual/punctual/internal/document"
	"github.com/punctual/punctual/internal/human"
)

// Span is the stretch of time that a text names: a whole day for a date, and one
// second for a time of day. A "From" field uses Start, and an "Until" field End.
type Span struct {
	Start time.Time
	End   time.Time // the first moment after the span
}

// clockPattern matches a time of day such as 9:00, 9:00:30 PM or 09:00+08:00.
var clockPattern = regexp.MustCompile(`(?i)^(\d\d?:\d\d)(:\d\d(?:\.\d+)?)? ?([ap]m)? ?(Z|UTC|[-+]\d\d:?\d\d)?$`)

// isoSeparator matches the T between the date and the time in ISO 8601.
var isoSeparator = regexp.MustCompile(`(\d)[Tt](\d)`)

// Read reads a date, a time of day, or both. They are in the zone of today,
// unless the time ends in an offset, and a time with no date is on today's date.
// Blank text is the zero Span.
func Read(text string, today time.Time) (Span, error) {
	plain := strings.Join(strings.Fields(isoSeparator.ReplaceAllString(human.ASCII(text), "$1 $2")), " ")
	if plain == "" {
		return Span{}, nil
	}
	notATime := fmt.Errorf("%.40q is not a time such as 2027-03-26 09:00", text)
	before, date, clock, err := Cut(plain)
	switch {
	case errors.Is(err, ErrNoDate):
		date, clock = today, plain
	case err != nil:
		return Span{}, fmt.Errorf("%.40q %w", text, err)
	case before != "":
		return Span{}, notATime
	case clock == "":
		return Span{startOfDay(date, today.Location()), startOfDay(date.AddDate(0, 0, 1), today.Location())}, nil
	}
	isoClock, ok := inISO(strings.TrimLeft(clock, ", "))
	if !ok {
		return Span{}, notATime
	}
	start, err := document.ParseTime(date.Format(time.DateOnly)+" "+isoClock, today.Location())
	if err != nil {
		return Span{}, err
	}
	return Span{start, start.Add(time.Second)}, nil
}

// inISO rewrites a time of day with 24 hours and two digits, as document.ParseTime needs it.
func inISO(clock string) (iso string, ok bool) {
	parts := clockPattern.FindStringSubmatch(strings.ToUpper(clock))
	if parts == nil {
		return "", false
	}
	hourMinute, seconds, half, offset := parts[1], parts[2], parts[3], strings.Replace(parts[4], "UTC", "Z", 1)
	layout := "15:04"
	if half != "" {
		layout = time.Kitchen
	}
	parsed, err := time.Parse(layout, hourMinute+half)
	return parsed.Format("15:04") + seconds + offset, err == nil
}

// startOfDay returns the first moment of a date in a zone.
func startOfDay(date time.Time, zone *time.Location) time.Time {
	start := time.Date(date.Year(), date.Month(), date.Day(), 0, 0, 0, 0, zone)
	if start.Day() != date.Day() {
		// The zone's clocks skip this midnight, and time.Date chose the evening before.
		_, start = start.ZoneBounds()
	}
	return start
}
