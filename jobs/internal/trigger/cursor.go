package trigger

import (
	"strconv"
	"strings"
	"time"
)

// A Cursor is how far a trigger has come.
type Cursor struct {
	Next     time.Time // zero if there is none
	anchor   time.Time // for an interval, the time that it counts from; for At and a fixed delay, the next time until it is used
	Awaiting time.Time // the planned time of the run that a fixed delay waits for
	fired    int       // how many runs the trigger has started, for its Limit
}

// Spent reports whether no time is planned, and none will be when a run ends.
func (c *Cursor) Spent() bool { return c.Next.IsZero() && c.Awaiting.IsZero() }

// EncodeCursors writes "next,anchor,awaiting,fired;" for each. It is not JSON
// because every run reads and writes it twice.
func EncodeCursors(cursors []Cursor) string {
	var text []byte
	for _, c := range cursors {
		for _, t := range [...]time.Time{c.Next, c.anchor, c.Awaiting} {
			if !t.IsZero() {
				text = strconv.AppendInt(text, t.UnixNano(), 10)
			}
			text = append(text, ',')
		}
		text = append(strconv.AppendInt(text, int64(c.fired), 10), ';')
	}
	return string(text)
}

// DecodeCursors reads n cursors from the text that [EncodeCursors] wrote.
func DecodeCursors(text string, n int) []Cursor {
	cursors := make([]Cursor, n)
	for i := range cursors {
		var field string
		c := &cursors[i]
		for _, t := range [...]*time.Time{&c.Next, &c.anchor, &c.Awaiting} {
			field, text, _ = strings.Cut(text, ",")
			if field != "" {
				nanos, _ := strconv.ParseInt(field, 10, 64)
				*t = time.Unix(0, nanos).UTC()
			}
		}
		field, text, _ = strings.Cut(text, ";")
		c.fired, _ = strconv.Atoi(field)
	}
	return cursors
}
