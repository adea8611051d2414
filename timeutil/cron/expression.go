package cron

import (
	"strings"
	"time"

	"github.com/punctual/punctual/timeutil/internal/wall"
)

// Expression is a parsed cron expression. It is a [timeutil.Rule], immutable
// and safe for concurrent use. The zero value never fires.
type Expression struct {
	text    string // as given
	dialect Dialect
	loc     *time.Location
	period  time.Duration // of @every, which has no times or dates
	times   times
	dates   dates

	hasSeconds bool // the text has a field for them
	off        bool // the text is "-"
}

// Next returns the first firing strictly later than after, or the zero time if
// there is none. For @every that is after plus the period.
func (e *Expression) Next(after time.Time) time.Time {
	loc := e.zone(after)
	if e.period > 0 {
		return after.Add(e.period).In(loc)
	}
	return wall.Next((*firings)(e), wall.Hours(e.times.hours), after, loc)
}

// Matches reports whether the fields match what the clock shows during the
// second of t. A firing that daylight saving moved does not match, and the
// second pass of a repeated time does. For @every, which has no fields, it is
// always false.
func (e *Expression) Matches(t time.Time) bool {
	return e.has(wall.Reading(t.In(e.zone(t))))
}

// Period returns the duration of an @every expression, and zero for any other.
func (e *Expression) Period() time.Duration { return e.period }

// Off reports whether the expression is a lone "-", Spring's way to switch a
// schedule off. It never fires, but unlike 30 February it is not a mistake.
func (e *Expression) Off() bool { return e.off }

// Dialect returns the dialect in which the expression was read. A macro is
// Unix, and six fields that mean the same in Spring and Quartz are Quartz.
func (e *Expression) Dialect() Dialect { return e.dialect }

// Location returns the zone to which the expression is bound, or nil.
func (e *Expression) Location() *time.Location { return e.loc }

// String returns the expression in a form that [Parse] reads back with no
// options: with its zone, if bound, and its dialect, if that is not evident.
func (e *Expression) String() string {
	text := e.fieldText()
	plain := Expression{text: text}
	if e.dialect != "" && (plain.parse() != nil || plain.period != e.period || !plain.dates.same(&e.dates)) {
		text += " (" + e.dialect.title() + ")"
	}
	if e.loc != nil {
		text = "CRON_TZ=" + wall.ZoneName(e.loc) + " " + text
	}
	return text
}

func (e *Expression) fields() []string {
	_, fields, _ := takeApart(split(e.text, nil))
	return fields
}

func (e *Expression) fieldText() string { return strings.Join(e.fields(), " ") }

func (e *Expression) zone(t time.Time) *time.Location {
	if e.loc != nil {
		return e.loc
	}
	return t.Location()
}

func (e *Expression) has(reading int64) bool {
	day, second := wall.Split(reading)
	return e.times.has(second) && e.dates.has(day)
}

// firings gives an Expression the method of [wall.Pattern], without making that public.
type firings Expression

func (e *firings) First(from int64) int64 {
	day, second := wall.Split(from)
	if second = e.times.from(second); second >= wall.Day {
		day++
	}
	match := e.dates.first(day)
	if match == wall.Never {
		return wall.Never
	}
	if match != day || second >= wall.Day {
		second = e.times.firstIn(e.times.hours.least())
	}
	return match*wall.Day + int64(second)
}
