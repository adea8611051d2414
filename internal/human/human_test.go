package human_test

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/punctual/punctual/internal/human"
	_ "github.com/punctual/punctual/internal/seeded"
)

const day = 24 * time.Hour

func TestDurationsAsTyped(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0":                 0,
		"3d":                3 * day,
		"2W":                14 * day,
		"1.5d":              36 * time.Hour,
		"1w2d12h":           9*day + 12*time.Hour,
		" 1H 30M\r\n":       90 * time.Minute,
		"1 hour 30 minutes": 90 * time.Minute,
		"３０ｓ":               30 * time.Second,
		"PT15M":             15 * time.Minute,
		"P1DT2H":            26 * time.Hour,
		"-1d":               -day,
	} {
		got, err := human.Duration(text)
		require.NoError(t, err)
		assert.Equal(t, want, got, text)
	}
}

func TestRefusedDurationsNameTheWayOut(t *testing.T) {
	for text, want := range map[string]string{
		"":        "a number and a unit",
		"30":      "a number and a unit",
		"d":       "a number and a unit",
		"1 30m":   "a number and a unit",
		"1,5h":    "a number and a unit",
		"2h -1h":  "a number and a unit",
		"1 month": "give days",
		"1y":      "give days",
		"P1M":     "give days",
		"200000d": "292 years",
	} {
		_, err := human.Duration(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestDurationReadsWhatGoPrints(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := time.Duration(rapid.Int64Range(-1<<63+1, 1<<63-1).Draw(t, "nanoseconds"))
		got, err := human.Duration(want.String())
		require.NoError(t, err)
		require.Equal(t, want, got)
	})
}

func TestZonesAsTyped(t *testing.T) {
	winter := time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"utc":              "+00:00",
		"gmt":              "+00:00",
		"GMT+8":            "+08:00",
		"GMT＋８":            "+08:00",
		"utc +9":           "+09:00",
		"+05:30":           "+05:30",
		"+530":             "+05:30",
		"-0330":            "-03:30",
		"Etc/GMT+8":        "-08:00", // an IANA name, with IANA's sign
		" Europe/Berlin\r": "+01:00",
		"america/new york": "-05:00",
		"ASIA/SHANGHAI":    "+08:00",
	} {
		zone, err := human.Zone(text)
		require.NoError(t, err)
		assert.Equal(t, want, winter.In(zone).Format("-07:00"), text)

		again, err := human.Zone(zone.String())
		require.NoError(t, err)
		assert.Same(t, zone, again, text)
	}
}

func TestRefusedZonesNameTheWayOut(t *testing.T) {
	for text, want := range map[string]string{
		"":          "IANA name",
		"Mars/Base": "IANA name",
		"UTC+19":    "up to 18 hours",
		"+05:60":    "offset",
		"CST":       "abbreviation",
	} {
		_, err := human.Zone(text)
		assert.ErrorContains(t, err, want, text)
	}
}
