package model

import (
	"bytes"
	"time"

	"github.com/punctual/punctual/internal/human"
	"github.com/punctual/punctual/jobs/internal/when"
)

// Duration is a [time.Duration] that is text in JSON and YAML, such as "1h30m".
type Duration time.Duration

// String leaves out trailing zero units: "1h", not "1h0m0s".
func (d Duration) String() string { return when.Format(time.Duration(d)) }

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads a duration as people type it: "90s", "1h30m", "3d", "2 weeks".
// Empty text is zero.
func (d *Duration) UnmarshalText(text []byte) error {
	if len(bytes.TrimSpace(text)) == 0 {
		*d = 0
		return nil
	}
	parsed, err := human.Duration(string(text))
	if err == nil {
		*d = Duration(parsed)
	}
	return err
}
