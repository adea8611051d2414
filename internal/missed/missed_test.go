package missed

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/timeutil"
)

// uneven hides a rule's Period.
type uneven struct{ timeutil.Rule }

func TestDecide(t *testing.T) {
	start := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	at := func(seconds time.Duration) time.Time { return start.Add(seconds * time.Second) }
	even, err := timeutil.Every(10*time.Second, start)
	require.NoError(t, err)
	for _, rule := range []timeutil.Rule{even, uneven{even}} {
		assert.Equal(t, Decision{true, at(0), 0, at(10)}, Policy{}.Decide(rule, start, at(9)))
		assert.Equal(t, Decision{true, at(30), 3, at(40)}, Policy{}.Decide(rule, start, at(30)))
		assert.Equal(t, Decision{true, at(0), 0, at(10)}, Policy{Mode: RunAll}.Decide(rule, start, at(35)))
		assert.Equal(t, Decision{false, at(30), 4, at(40)}, Policy{Skip, time.Second}.Decide(rule, start, at(35)))
	}
	const years = 1e9
	assert.Equal(t, Decision{true, at(years), years / 10, at(years + 10)}, Policy{}.Decide(even, start, at(years+5)))
	assert.Equal(t, Decision{true, at(years), MaxCounted + 1, at(years + 10)}, Policy{}.Decide(uneven{even}, start, at(years+5)))
}
