package dates_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs/console/internal/dates"
)

func todayIn(t *testing.T, name string) time.Time {
	zone, err := time.LoadLocation(name)
	require.NoError(t, err)
	return time.Date(2027, 1, 4, 0, 30, 0, 0, zone)
}

func TestATimeIsReadInThePagesZone(t *testing.T) {
	for text, want := range map[string]string{
		"11:00":                     "2027-01-04T02:00:00Z",
		" 2027-1-4  9:00 ":          "2027-01-04T00:00:00Z",
		"2027/1/5 9:00:30 pm":       "2027-01-05T12:00:30Z",
		"Jan 5 2027, 12:00 AM":      "2027-01-04T15:00:00Z",
		"２０２７年1月5日 9：00":            "2027-01-05T00:00:00Z",
		"2027-01-05t09:00:00.25z":   "2027-01-05T09:00:00.25Z",
		"2027-01-05 09:00 UTC":      "2027-01-05T09:00:00Z",
		"2027-01-05T09:00:00-05:00": "2027-01-05T14:00:00Z",
	} {
		span, err := dates.Read(text, todayIn(t, "Asia/Tokyo"))
		require.NoError(t, err, text)
		assert.Equal(t, want, span.Start.UTC().Format(time.RFC3339Nano), text)
		assert.Equal(t, time.Second, span.End.Sub(span.Start), text)
	}
}

func TestADateIsItsWholeDay(t *testing.T) {
	// In Santiago, the clocks skip the midnight that would start 5 September 2027.
	for text, hours := range map[string]float64{"2027-09-04": 24, "5 Sep 2027": 23, "2027-04-03": 25} {
		span, err := dates.Read(text, todayIn(t, "America/Santiago"))
		require.NoError(t, err, text)
		assert.Equal(t, hours, span.End.Sub(span.Start).Hours(), text)
		assert.NotEqual(t, span.Start.Day(), span.Start.Add(-1).Day(), text)
		assert.Equal(t, span.Start.Day(), span.End.Add(-1).Day(), text)
	}
}

func TestATimeIsNeverGuessed(t *testing.T) {
	for text, cause := range map[string]string{
		"01/02/2027":        "is not a time",
		"2027-01":           "is not a time",
		"2027-01-04 25:00":  "is not a time",
		"2027-01-04 9":      "is not a time",
		"before 2027-01-04": "is not a time",
		"2027-02-29":        "does not exist",
		"2027-03-28 2:30":   "skip",
	} {
		_, err := dates.Read(text, todayIn(t, "Europe/Berlin"))
		assert.ErrorContains(t, err, cause, text)
	}
}
