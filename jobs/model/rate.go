package model

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/punctual/punctual/internal/human"
	"github.com/punctual/punctual/jobs/internal/when"
)

// Rate lets at most Starts attempts start in any window of the length Per. The zero
// value is no limit. In JSON and YAML it is text, such as "10/s" or "500/15m".
type Rate struct {
	Starts int
	Per    time.Duration
}

// String gives "10/s" or "500/15m", and the empty text for no limit.
func (r Rate) String() string {
	if r == (Rate{}) {
		return ""
	}
	window := when.Format(r.Per)
	if r.Per == time.Second || r.Per == time.Minute || r.Per == time.Hour {
		window = strings.TrimPrefix(window, "1")
	}
	return fmt.Sprintf("%d/%s", r.Starts, window)
}

// MarshalText implements [encoding.TextMarshaler].
func (r Rate) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads a rate as people type it: "10/s", "500 / 15m", "100 per day".
// Empty text is no limit.
func (r *Rate) UnmarshalText(text []byte) error {
	plain := strings.ToLower(strings.Join(strings.Fields(human.ASCII(string(text))), " "))
	if plain == "" {
		*r = Rate{}
		return nil
	}
	count, window, _ := strings.Cut(strings.Replace(plain, " per ", "/", 1), "/")
	starts, err := strconv.Atoi(strings.TrimSpace(count))
	window = strings.TrimSpace(window)
	if err != nil || window == "" {
		return fmt.Errorf("%.40q is not a rate: write a whole number of starts and a time, such as 10/s or 500/15m", text)
	}
	if unicode.IsLetter(rune(window[0])) {
		window = "1" + window
	}
	per, err := human.Duration(window)
	if err != nil {
		return fmt.Errorf("%.40q is not a rate: %w", text, err)
	}
	if per == 0 { // "0/0s" would be the zero value, and so no limit
		return fmt.Errorf("%.40q is not a rate: its time must not be zero", text)
	}
	*r = Rate{Starts: starts, Per: per}
	return nil
}
