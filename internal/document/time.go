package document

import (
	"fmt"
	"strings"
	"time"
)

var wallLayouts = []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly}

// ParseTime reads an ISO 8601 time, with or without seconds and with a blank
// or a T before the hour. A time with no offset is in zone, and is refused if
// zone is nil. Empty text is the zero time.
func ParseTime(text string, zone *time.Location) (time.Time, error) {
	compact := strings.Join(strings.Fields(strings.ToUpper(text)), " ")
	if compact == "" {
		return time.Time{}, nil
	}
	if len(compact) > len(time.DateOnly) && compact[len(time.DateOnly)] == ' ' {
		compact = strings.Replace(compact, " ", "T", 1)
	}
	compact = strings.NewReplacer(" UTC", "Z", " Z", "Z", " +", "+", " -", "-").Replace(compact)

	for _, layout := range wallLayouts {
		for _, offset := range []string{"Z07:00", "Z0700"} {
			if t, err := time.Parse(layout+offset, compact); err == nil && layout != time.DateOnly {
				return t, nil
			}
		}
		wall, err := time.Parse(layout, compact)
		if err != nil {
			continue
		}
		if zone == nil {
			return time.Time{}, fmt.Errorf("%.40q names no zone: write %s for UTC, or end it in an offset such as +08:00", text, wall.Format(time.RFC3339))
		}
		t, _ := time.ParseInLocation(layout, compact, zone)
		if t.Format(layout) != wall.Format(layout) {
			return time.Time{}, fmt.Errorf("the clocks of %s skip %.40s", zone, text)
		}
		return t, nil
	}
	example := "2027-03-26 09:00"
	if zone == nil {
		example = "2027-03-26T09:00:00Z"
	}
	return time.Time{}, fmt.Errorf("%.40q is not a time such as %s", text, example)
}
