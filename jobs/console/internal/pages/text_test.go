package pages

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestDurationsReadAtAGlance(t *testing.T) {
	for d, want := range map[time.Duration]string{
		-time.Second:            "< 1 ms",
		412 * time.Millisecond:  "412 ms",
		1750 * time.Millisecond: "1.7 s",
		59 * time.Second:        "59 s",
		time.Minute:             "1 min",
		90 * time.Minute:        "1 h 30 min",
		50 * time.Hour:          "2 d 2 h",
	} {
		assert.Equal(t, want, span(d))
	}
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	assert.Equal(t, "now", relative(now.Add(time.Millisecond), now))
	assert.Equal(t, "in 1 h", relative(now.Add(time.Hour-time.Second), now))
	assert.Equal(t, "5 s ago", relative(now.Add(-5*time.Second), now))
}
