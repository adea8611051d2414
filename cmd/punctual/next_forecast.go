package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/punctual/punctual/timeutil"
	"github.com/punctual/punctual/timeutil/cron"
)

// A forecast is one reading of an expression, with its next times.
type forecast struct {
	Expression  string       `json:"expression"`
	Description string       `json:"description"`
	Dialect     cron.Dialect `json:"dialect"`
	Zone        string       `json:"zone"`
	Next        []firing     `json:"next"`
	Ends        bool         `json:"ends"` // there are no more times than these
}

type firing struct {
	Time  string `json:"time"`
	Moved bool   `json:"moved"` // by daylight saving
	Note  string `json:"note,omitempty"`

	weekday time.Weekday
}

func newForecast(e *cron.Expression, from time.Time, count int) forecast {
	times := timeutil.NextN(e, from, count+1)
	f := forecast{
		Expression: e.String(), Description: e.Describe(), Dialect: e.Dialect(), Zone: from.Location().String(),
		Next: []firing{}, Ends: len(times) <= count,
	}
	for _, t := range times[:min(count, len(times))] {
		next := firing{Time: t.Format(time.RFC3339Nano), weekday: t.Weekday()}
		if e.Period() == 0 {
			next.Moved = !e.Matches(t)
			next.Note = daylightSavingNote(t, next.Moved)
		}
		f.Next = append(f.Next, next)
	}
	return f
}

func daylightSavingNote(t time.Time, moved bool) string {
	start, end := t.ZoneBounds()
	switch {
	case moved:
		skipped := t.In(time.FixedZone(t.Add(-1).Zone()))
		layout := "15:04"
		if skipped.Day() != t.Day() {
			layout = "2006-01-02 15:04"
		}
		return fmt.Sprintf("moved by daylight saving: the clock jumps from %s to %s", skipped.Format(layout), t.Format(layout))
	case !end.IsZero() && t.Before(end) && end.Sub(t) <= setBack(end):
		return "daylight saving repeats this time: first pass"
	case !start.IsZero() && t.Sub(start) < setBack(start):
		return "daylight saving repeats this time: second pass"
	}
	return ""
}

// setBack returns how far the clock goes back at an instant.
func setBack(at time.Time) time.Duration {
	_, before := at.Add(-1).Zone()
	_, after := at.Zone()
	return time.Duration(before-after) * time.Second
}

func printForecasts(w io.Writer, forecasts []forecast, asJSON bool) error {
	if asJSON {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		if len(forecasts) == 1 {
			return encoder.Encode(forecasts[0])
		}
		return encoder.Encode(map[string][]forecast{"ambiguous": forecasts})
	}
	texts := make([]string, len(forecasts))
	for i, f := range forecasts {
		texts[i] = f.text()
	}
	_, err := io.WriteString(w, strings.Join(texts, "\n"))
	return err
}

func (f forecast) text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\ndialect %s, zone %s\n", f.Description, f.Dialect, f.Zone)
	for _, next := range f.Next {
		fmt.Fprintln(&b, " ", strings.TrimSpace(fmt.Sprintf("%s  %.3s  %s", next.Time, next.weekday, next.Note)))
	}
	if f.Ends {
		b.WriteString("  no more times\n")
	}
	return b.String()
}
