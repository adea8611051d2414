package human

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

var (
	offsetForm   = regexp.MustCompile(`^(?:UTC|GMT|UT)? ?([+-]) ?(\d\d?)(?::?([0-5]\d))?$`)
	abbreviation = regexp.MustCompile(`^[A-Z]{1,4}T$`)
	word         = regexp.MustCompile(`[a-z]+`)

	// zones caches each zone under its proper name, since loading one reads a file.
	zones sync.Map
)

// Zone reads an IANA name, such as Europe/Berlin, or an offset, such as GMT+8,
// UTC-3 or +05:30. East is positive, as in Java and ISO 8601. An offset is named
// as in "UTC+08:00", which Zone reads back. "Local" gives [time.Local].
func Zone(text string) (*time.Location, error) {
	if zone, ok := zones.Load(text); ok {
		return zone.(*time.Location), nil
	}
	typed := strings.TrimSpace(ASCII(text))
	capitals := strings.ToUpper(typed)
	if capitals == "UTC" || capitals == "Z" {
		return time.UTC, nil
	}
	if zone := byOffset(capitals); zone != nil {
		return remember(zone), nil
	}
	for _, name := range []string{typed, capitalized(typed), capitals} {
		zone, err := time.LoadLocation(name)
		if err == nil && name != "" {
			return remember(zone), nil
		}
	}
	if abbreviation.MatchString(capitals) {
		return nil, fmt.Errorf("%q is an abbreviation, which zones share: give a place, such as Asia/Shanghai, or an offset, such as UTC+8", typed)
	}
	return nil, fmt.Errorf("%.40q is unknown: give an IANA name, such as Europe/Berlin, or an offset up to 18 hours, such as UTC+8", text)
}

// byOffset returns nil if the text is not an offset.
func byOffset(text string) *time.Location {
	match := offsetForm.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	sign := match[1]
	hours, _ := strconv.Atoi(match[2])
	minutes, _ := strconv.Atoi(cmp.Or(match[3], "0"))
	seconds := (hours*60 + minutes) * 60
	if seconds > 18*60*60 {
		return nil
	}
	if sign == "-" {
		seconds = -seconds
	}
	return time.FixedZone(fmt.Sprintf("UTC%s%02d:%02d", sign, hours, minutes), seconds)
}

// capitalized turns "america/new york" into "America/New_York".
func capitalized(name string) string {
	name = strings.ReplaceAll(strings.ToLower(name), " ", "_")
	return word.ReplaceAllStringFunc(name, func(w string) string { return strings.ToUpper(w[:1]) + w[1:] })
}

// remember caches a zone, and returns the cached copy, which all callers share.
func remember(zone *time.Location) *time.Location {
	// Local is not cached, as its name may be that of a real place. Nor are names such as
	// Europe/./Berlin, which load too: they are without number, and would fill the cache.
	if zone == time.Local || strings.ContainsRune(zone.String(), '.') || strings.Contains(zone.String(), "//") {
		return zone
	}
	shared, _ := zones.LoadOrStore(zone.String(), zone)
	return shared.(*time.Location)
}
