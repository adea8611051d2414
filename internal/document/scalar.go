package document

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// SetScalar parses text into the string, whole number, boolean, time or
// [encoding.TextUnmarshaler] that target points to. Its errors are written for users.
func SetScalar(target any, text string) (err error) {
	switch target := target.(type) {
	case *time.Time:
		*target, err = ParseTime(text, nil)
		return err
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(text))
	}
	v, trimmed := reflect.ValueOf(target).Elem(), strings.TrimSpace(text)
	switch {
	case v.Kind() == reflect.String:
		v.SetString(text)
	case trimmed == "":
		v.SetZero()
	case v.Kind() == reflect.Bool:
		switch strings.ToLower(trimmed) {
		case "true", "yes", "on", "1":
			v.SetBool(true)
		case "false", "no", "off", "0":
			v.SetBool(false)
		default:
			return fmt.Errorf("%.40q is neither true nor false", text)
		}
	default:
		n, err := strconv.ParseInt(strings.TrimSuffix(trimmed, ".0"), 10, v.Type().Bits())
		if errors.Is(err, strconv.ErrRange) {
			return fmt.Errorf("%.40s is out of range", trimmed)
		} else if err != nil {
			return fmt.Errorf("%.40q is not a whole number", text)
		}
		v.SetInt(n)
	}
	return nil
}

var wallLayouts = []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly}

// ErrNoZone is why [ParseTime] refuses a time that has no offset, if it is given no zone.
var ErrNoZone = errors.New("names no zone")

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
			return time.Time{}, fmt.Errorf("%.40q %w: write %s for UTC, or end it in an offset such as +08:00", text, ErrNoZone, wall.Format(time.RFC3339))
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
