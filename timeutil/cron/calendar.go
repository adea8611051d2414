package cron

import (
	"time"

	"github.com/punctual/punctual/timeutil"
	"github.com/punctual/punctual/timeutil/internal/wall"
)

// Exclude returns the calendar that excludes each second that an expression
// matches, as Quartz's CronCalendar does: "* * 0-7 ? * *" excludes the hours
// before 08:00. In an expression of five fields, with no seconds, each matching
// minute is excluded whole. The arguments are those of [Parse]; @every is refused.
func Exclude(expr string, opts ...Option) (timeutil.Calendar, error) {
	e, err := Parse(expr, opts...)
	if err != nil {
		return nil, err
	}
	if e.period > 0 || e.off {
		return nil, invalidf("cron calendar is %.80q, want an expression with fields", expr)
	}
	if !e.hasSeconds {
		e.times.seconds = allSixty
	}
	if e.dates.daily && e.times == (times{allSixty, allSixty, allHours}) {
		return nil, invalidf("cron calendar is %.80q, want some time left over", expr)
	}
	return calendar{e}, nil
}

type calendar struct{ excluded *Expression }

func (c calendar) NextIncluded(t time.Time) time.Time {
	return wall.Showing(c, t, c.excluded.zone(t))
}

// First implements [wall.Pattern]. It returns the first clock reading, from the
// given one on, that the expression does not match and so does not exclude.
func (c calendar) First(from int64) int64 {
	const horizon = (maxYear - minYear + 1) * 366 * wall.Day
	stride := c.stride()
	for reading := from; reading < from+horizon; {
		if !c.excluded.has(reading) {
			return reading
		}
		_, second := wall.Split(reading)
		reading += int64(stride - second%stride)
	}
	return wall.Never
}

// stride is how many seconds First may skip at once. If the expression matches
// every second of a minute, one look settles the whole minute; likewise for hours and days.
func (c calendar) stride() int {
	switch t := &c.excluded.times; {
	case t.seconds != allSixty:
		return 1
	case t.minutes != allSixty:
		return wall.Minute
	case t.hours != allHours:
		return wall.Hour
	}
	return wall.Day
}

func (c calendar) String() string { return "during " + c.excluded.String() }
