package holidays

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"
	"github.com/teambition/rrule-go"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/punctual/punctual/jobs/internal/check"
)

// YearsAhead is how far an event that repeats is written out.
const YearsAhead = 10

// ICS returns the days of the events in an iCalendar file, as text for [Pasted]:
// a date to a line, with the event's name as a note. Times count for the day that
// they are written for, and times in UTC for the day that they have in now's zone.
func ICS(ctx context.Context, file io.Reader, now time.Time) (string, error) {
	events, err := readEvents(file)
	if err != nil {
		return "", err
	}
	r := reader{now: now, moved: map[string][]string{}}
	for _, event := range events {
		id := event.Id()
		r.moved[id] = append(r.moved[id], values(event, ics.ComponentPropertyRecurrenceId)...)
	}

	var lines []string
	for _, event := range events {
		name := fmt.Sprintf("%.80s", strings.Join(strings.Fields(value(event, ics.ComponentPropertySummary)), " "))
		dates, err := r.datesOf(event)
		if err == nil && len(lines)+len(dates) > check.MaxExclusions {
			err = errTooMany
		}
		if err != nil {
			return "", fmt.Errorf("the event %q %w", name, err)
		}
		if ctx.Err() != nil {
			return "", errors.New("its events take too long to work out")
		}
		for _, date := range dates {
			lines = append(lines, strings.TrimSuffix(date+" # "+name, " # "))
		}
	}
	if len(lines) == 0 {
		return "", errors.New("it has no events")
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "\n"), nil
}

func readEvents(file io.Reader) (events []*ics.VEvent, err error) {
	decoded, err := io.ReadAll(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if err != nil {
		return nil, err
	}
	// A file may hold one calendar after another.
	const end = "\nEND:VCALENDAR"
	for text := range strings.SplitAfterSeq(string(decoded), end) {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		calendar, err := ics.ParseCalendarWithOptions(strings.NewReader(text), ics.WithUnknownPropertyHandler(ics.AcceptUnknownPropertyHandler))
		if err != nil {
			return nil, fmt.Errorf("this is not an iCalendar (.ics) file: %.200w", err)
		}
		if !strings.HasSuffix(text, end) {
			return nil, errors.New("the file is cut short: it does not end in END:VCALENDAR")
		}
		events = append(events, calendar.Events()...)
	}
	return events, nil
}

type reader struct {
	now   time.Time
	moved map[string][]string // by UID, the starts that another event replaces
}

func (r reader) datesOf(event *ics.VEvent) (dates []string, err error) {
	if strings.EqualFold(value(event, ics.ComponentPropertyStatus), string(ics.ObjectStatusCancelled)) {
		return nil, nil
	}
	start, err := r.wallTime(value(event, ics.ComponentPropertyDtStart))
	if err != nil {
		return nil, err
	}
	length, err := r.lengthOf(event, start)
	if err != nil {
		return nil, err
	}
	starts, yearly, err := r.startsOf(event, start)
	if err != nil {
		return nil, err
	}
	layout := time.DateOnly
	if yearly {
		layout = yearlyLayout
	}
	for _, start := range starts {
		// An event's end is the first moment after it.
		for day := midnight(start); day.Before(start.Add(max(length, 1))); day = day.AddDate(0, 0, 1) {
			if len(dates) > check.MaxExclusions {
				return nil, errTooMany
			}
			dates = append(dates, day.Format(layout))
		}
	}
	return dates, nil
}

var durationPattern = regexp.MustCompile(`^\+?P(?:(\d{1,3})W)?(?:(\d{1,4})D)?(?:T(?:(\d{1,5})H)?(?:(\d{1,6})M)?(?:(\d{1,8})S)?)?$`)

func (r reader) lengthOf(event *ics.VEvent, start time.Time) (length time.Duration, err error) {
	if end := value(event, ics.ComponentPropertyDtEnd); end != "" {
		at, err := r.wallTime(end)
		return at.Sub(start), err
	}
	parts := durationPattern.FindStringSubmatch(cmp.Or(value(event, ics.ComponentPropertyDuration), "P0D"))
	if parts == nil {
		return 0, errors.New("has a DURATION that cannot be read")
	}
	for i, unit := range []time.Duration{7 * 24 * time.Hour, 24 * time.Hour, time.Hour, time.Minute, time.Second} {
		count, _ := strconv.Atoi(parts[i+1]) // 0 for a part that is left out
		length += time.Duration(count) * unit
	}
	return length, nil
}

// startsOf lists when an event takes place. If that is on one date of every
// year, it gives only the first.
func (r reader) startsOf(event *ics.VEvent, first time.Time) (starts []time.Time, yearly bool, err error) {
	left := values(event, ics.ComponentPropertyExdate)
	if value(event, ics.ComponentPropertyRecurrenceId) == "" {
		left = append(left, r.moved[event.Id()]...)
	}
	added, rule := values(event, ics.ComponentPropertyRdate), value(event, ics.ComponentPropertyRrule)
	starts = []time.Time{first}
	if strings.TrimSuffix(rule, ";INTERVAL=1") == "FREQ=YEARLY" && len(left)+len(added) == 0 && first.Year() <= r.now.Year() {
		return starts, true, nil
	}
	if rule != "" {
		if starts, err = r.repeat(rule, first); err != nil {
			return nil, false, err
		}
	}
	isLeft := map[time.Time]bool{}
	for i, text := range slices.Concat(added, left) {
		at, err := r.wallTime(text)
		switch {
		case err != nil:
			return nil, false, err
		case i < len(added):
			starts = append(starts, at)
		default:
			isLeft[midnight(at)] = true
		}
	}
	return slices.DeleteFunc(starts, func(start time.Time) bool { return isLeft[midnight(start)] }), false, nil
}

// repeat follows a rule from last year to YearsAhead.
func (r reader) repeat(text string, first time.Time) ([]time.Time, error) {
	options, err := rrule.StrToROption(strings.TrimSuffix(text, ";"))
	if err != nil {
		return nil, fmt.Errorf("has an RRULE that cannot be read: %.100w", err)
	}
	if options.Freq > rrule.DAILY || max(len(options.Byhour), len(options.Byminute), len(options.Bysecond)) > 1 {
		return nil, errors.New("repeats more than once a day")
	}
	options.Dtstart = first
	rule, err := rrule.NewRRule(*options)
	if err != nil {
		return nil, fmt.Errorf("has an RRULE that cannot be read: %.100w", err)
	}
	from := time.Date(r.now.Year()-1, time.January, 1, 0, 0, 0, 0, time.UTC)
	return rule.Between(from, from.AddDate(YearsAhead+2, 0, 0).Add(-1), true), nil
}

// wallTime gives what a clock would show, labeled UTC so that every day has 24 hours.
func (r reader) wallTime(text string) (time.Time, error) {
	times, err := rrule.StrToDates(text)
	if err != nil {
		return time.Time{}, fmt.Errorf("has the date %.40q, which is not a real one as YYYYMMDD", text)
	}
	if !strings.HasSuffix(text, "Z") {
		return times[0], nil
	}
	_, offset := times[0].In(r.now.Location()).Zone()
	return times[0].Add(time.Duration(offset) * time.Second), nil
}

func midnight(wall time.Time) time.Time { return wall.Truncate(24 * time.Hour) }

func value(event *ics.VEvent, name ics.ComponentProperty) string {
	if property := event.GetProperty(name); property != nil {
		return strings.TrimSpace(property.Value)
	}
	return ""
}

// values is for a property that may be given many times, each with a list.
func values(event *ics.VEvent, name ics.ComponentProperty) (all []string) {
	for _, property := range event.GetProperties(name) {
		all = append(all, strings.Split(strings.TrimSpace(property.Value), ",")...)
	}
	return all
}
