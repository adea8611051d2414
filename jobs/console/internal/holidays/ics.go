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

// lineEnd includes the blanks that copying from a page or a mail leaves, which the parser would take for part of a name.
var lineEnd = regexp.MustCompile(`[ \t]*(?:\r\n?|\n)`)

func readEvents(file io.Reader) (events []*ics.VEvent, err error) {
	decoded, err := io.ReadAll(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if err != nil {
		return nil, err
	}
	// A file may hold one calendar after another.
	const end = "\nEND:VCALENDAR"
	for text := range strings.SplitAfterSeq(lineEnd.ReplaceAllString(string(decoded), "\n"), end) {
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

// reader turns the events of one file into dates.
type reader struct {
	now   time.Time
	moved map[string][]string // by UID, the starts that another event replaces
}

// occurrence is one time at which an event takes place.
type occurrence struct {
	start  time.Time
	length time.Duration
}

func (r reader) datesOf(event *ics.VEvent) (dates []string, err error) {
	if strings.EqualFold(value(event, ics.ComponentPropertyStatus), string(ics.ObjectStatusCancelled)) {
		return nil, nil
	}
	first, err := r.occurrence(value(event, ics.ComponentPropertyDtStart),
		cmp.Or(value(event, ics.ComponentPropertyDtEnd), value(event, ics.ComponentPropertyDuration), "P0D"))
	if err != nil {
		return nil, err
	}
	all, yearly, err := r.occurrencesOf(event, first)
	if err != nil {
		return nil, err
	}
	layout := time.DateOnly
	if yearly {
		layout = yearlyLayout
	}
	for _, o := range all {
		// An event's end is the first moment after it. One with no length still has its day.
		for day := midnight(o.start); day.Before(o.start.Add(max(o.length, 1))); day = day.AddDate(0, 0, 1) {
			if len(dates) > check.MaxExclusions {
				return nil, errTooMany
			}
			dates = append(dates, day.Format(layout))
		}
	}
	return dates, nil
}

var durationPattern = regexp.MustCompile(`^\+?P(?:(\d{1,3})W)?(?:(\d{1,4})D)?(?:T(?:(\d{1,5})H)?(?:(\d{1,6})M)?(?:(\d{1,8})S)?)?$`)

// occurrence reads a start, and either an end or a duration such as P2D.
func (r reader) occurrence(start, endOrDuration string) (o occurrence, err error) {
	if o.start, err = r.wallTime(start); err != nil {
		return o, err
	}
	if !strings.Contains(endOrDuration, "P") {
		end, err := r.wallTime(endOrDuration)
		return occurrence{o.start, end.Sub(o.start)}, err
	}
	parts := durationPattern.FindStringSubmatch(endOrDuration)
	if parts == nil {
		return o, errors.New("has a DURATION that cannot be read")
	}
	for i, unit := range []time.Duration{7 * 24 * time.Hour, 24 * time.Hour, time.Hour, time.Minute, time.Second} {
		count, _ := strconv.Atoi(parts[i+1]) // 0 for a part that is left out
		o.length += time.Duration(count) * unit
	}
	return o, nil
}

// occurrencesOf lists when an event takes place. If that is on one date of every
// year, it gives only the first occurrence, and reports yearly.
func (r reader) occurrencesOf(event *ics.VEvent, first occurrence) (all []occurrence, yearly bool, err error) {
	leftOut := values(event, ics.ComponentPropertyExdate)
	if value(event, ics.ComponentPropertyRecurrenceId) == "" {
		leftOut = append(leftOut, r.moved[event.Id()]...)
	}
	added, rule := values(event, ics.ComponentPropertyRdate), value(event, ics.ComponentPropertyRrule)
	if strings.TrimSuffix(rule, ";INTERVAL=1") == "FREQ=YEARLY" && len(leftOut)+len(added) == 0 && first.start.Year() <= r.now.Year() {
		return []occurrence{first}, true, nil
	}
	starts := []time.Time{first.start}
	if rule != "" {
		if starts, err = repeat(rule, first.start, r.now.Year()); err != nil {
			return nil, false, err
		}
	}
	for _, start := range starts {
		all = append(all, occurrence{start, first.length})
	}
	for _, text := range added {
		// An RDATE is a start, or a period with a length of its own: START/END or START/DURATION.
		start, end, isPeriod := strings.Cut(text, "/")
		o, err := r.occurrence(start, cmp.Or(end, start))
		if err != nil {
			return nil, false, err
		}
		if !isPeriod {
			o.length = first.length
		}
		all = append(all, o)
	}
	isLeftOut := map[time.Time]bool{}
	for _, text := range leftOut {
		at, err := r.wallTime(text)
		if err != nil {
			return nil, false, err
		}
		isLeftOut[midnight(at)] = true
	}
	return slices.DeleteFunc(all, func(o occurrence) bool { return isLeftOut[midnight(o.start)] }), false, nil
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
