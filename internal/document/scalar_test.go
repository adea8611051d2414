package document_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/document"
)

func TestParseTime(t *testing.T) {
	newYork, err := time.LoadLocation("America/New_York")
	require.NoError(t, err)
	want := time.Date(2027, 3, 1, 14, 0, 0, 0, time.UTC)
	for _, text := range []string{
		"2027-03-01 09:00", " 2027-03-01T09:00:00 ", "2027-03-01t14:00z", "2027-03-01 14:00:00 UTC", "2027-03-01 22:00 +08:00", "2027-03-01T22:00:00+0800",
	} {
		got, err := document.ParseTime(text, newYork)
		require.NoError(t, err, text)
		assert.Equal(t, want, got.UTC(), text)
	}
	_, err = document.ParseTime("2027-03-14 02:30", newYork)
	assert.ErrorContains(t, err, "the clocks of America/New_York skip")
}
