package web

import (
	"cmp"
	"time"

	"github.com/punctual/punctual/internal/document"
	"github.com/punctual/punctual/jobs/console/internal/dates"
)

// Span reads a date field of a page, in the zone of today: see [dates.Read].
func (f *Form) Span(field string, today time.Time) dates.Span {
	span, err := dates.Read(f.Get(field), today)
	if err != nil {
		f.Refuse(field, err.Error())
	}
	return span
}

// RangeReader reads the two fields of a stretch of time. end is the first moment
// after the stretch. A blank field gives the zero time.
type RangeReader func(fromField, untilField string) (start, end time.Time)

// TypedRange is the RangeReader of the pages. Both ends are included, so a date
// in the second field takes in its whole day. A time with no date there is on the
// day of the first field.
func (f *Form) TypedRange(today time.Time) RangeReader {
	return func(fromField, untilField string) (start, end time.Time) {
		start = f.Span(fromField, today).Start
		end = f.Span(untilField, cmp.Or(start, today).In(today.Location())).End
		if !end.IsZero() && !end.After(start) {
			f.Refuse(untilField, "is before the start")
		}
		return start, end
	}
}

// ExactRange is the RangeReader of the API, whose range leaves its end out.
func (f *Form) ExactRange(fromField, toField string) (start, end time.Time) {
	return f.exactTime(fromField), f.exactTime(toField)
}

// exactTime reads a time that names its offset, as a script has no page to give it a zone.
func (f *Form) exactTime(field string) time.Time {
	t, err := document.ParseTime(f.Get(field), nil)
	if err != nil {
		f.Refuse(field, err.Error())
	}
	return t
}
