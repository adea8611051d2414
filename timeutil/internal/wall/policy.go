package wall

import "time"

// A Pattern is a set of readings, such as "09:00 on every weekday". It knows no zone.
type Pattern interface {
	// First returns the earliest reading at or after from, or Never.
	First(from int64) int64
}

// PatternFunc makes a [Pattern] of a function.
type PatternFunc func(from int64) int64

// First calls f.
func (f PatternFunc) First(from int64) int64 { return f(from) }

// Hours is a set of hours of the day. Bit n stands for hour n.
type Hours uint32

// AllHours has all 24.
const AllHours Hours = 1<<24 - 1

// maxShift is more than any zone has ever moved its clock at once. The most is a
// whole day, by zones that changed sides of the date line.
const maxShift = Day + 2*Hour

// Next returns the first instant later than after at which the pattern fires
// in loc, or the zero time. hours are those in which the pattern has readings.
//
// A pattern with readings in all 24 hours follows the real clock: it fires in
// both passes of a repeated hour, and not for skipped readings. Any other
// names fixed times of day, and each fires once, as soon as the clock has
// reached it: on the first pass, or at the end of the gap.
func Next(p Pattern, hours Hours, after time.Time, loc *time.Location) time.Time {
	var at int64
	switch from := after.Unix() + 1; {
	case loc == time.UTC:
		at = p.First(from)
	case hours == AllHours:
		at = nextShown(p, from, loc)
	default:
		at = nextReached(p, from, loc)
	}
	if at == Never {
		return time.Time{}
	}
	return time.Unix(at, 0).In(loc)
}

// Showing returns t if the clock in loc then shows a reading of the pattern,
// else the first later instant at which it does, or the zero time.
func Showing(p Pattern, t time.Time, loc *time.Location) time.Time {
	switch at := nextShown(p, t.Unix(), loc); at {
	case t.Unix():
		return t
	case Never:
		return time.Time{}
	default:
		return time.Unix(at, 0).In(t.Location())
	}
}

// nextShown returns the first instant at or after from at which the clock shows a
// reading of the pattern. Instants are Unix seconds. It tries one span after
// another, and skips those that end well before the pattern's next reading.
func nextShown(p Pattern, from int64, loc *time.Location) int64 {
	s := spanAt(from, loc)
	for {
		reading := p.First(from + s.offset)
		switch settled := s.end > from+maxShift; {
		case reading != Never && reading-s.offset < s.end:
			return reading - s.offset
		case !settled: // the clock may be about to go back to earlier readings
			from = s.end
		case reading == Never:
			return Never
		default:
			from = max(s.end, reading-maxShift)
		}
		s = spanAt(from, loc)
	}
}

// nextReached returns the first instant at or after from at which the clock reaches
// or jumps past a reading of the pattern for the first time.
func nextReached(p Pattern, from int64, loc *time.Location) int64 {
	// If the clock was put back lately, it has shown some of the coming readings
	// before. unreached becomes the first reading that it has never shown.
	s := spanAt(from-maxShift, loc)
	unreached := from - maxShift + s.offset
	for s.end < from {
		unreached = max(unreached, s.end+s.offset)
		s = spanAt(s.end, loc)
	}
	reading := p.First(max(unreached, from+s.offset))
	if reading == Never {
		return Never
	}
	for reading-s.offset >= s.end { // find the span in which the clock gets there
		from = max(s.end, reading-maxShift)
		s = spanAt(from, loc)
	}
	return max(from, reading-s.offset)
}

// A span is a stretch of time in which a zone keeps one offset from UTC. At the
// instant end, the offset may change.
type span struct{ offset, end int64 }

func spanAt(instant int64, loc *time.Location) span {
	t := time.Unix(instant, 0).In(loc)
	_, offset := t.Zone()
	_, end := t.ZoneBounds()
	switch {
	case end.IsZero():
		return span{int64(offset), Never}
	case end.Unix() <= instant:
		// Past a zone's table of changes, ZoneBounds ends each year after 365
		// days, so on the last day of a leap year it names a time gone by.
		return span{int64(offset), end.Unix() + Day}
	}
	return span{int64(offset), end.Unix()}
}
