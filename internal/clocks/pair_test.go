package clocks_test

import (
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/punctual/punctual/internal/clocks"
	_ "github.com/punctual/punctual/internal/seeded"
	"github.com/punctual/punctual/internal/timemath"
)

func TestADateIsTheTimeSinceTheStartOrSaturates(t *testing.T) {
	start := time.Date(2020, 1, 1, 12, 0, 0, 600_000_000, time.UTC)
	pair := clocks.New(clockwork.NewFakeClockAt(start))
	const edge = int64(timemath.Never / time.Second)
	rapid.Check(t, func(t *rapid.T) {
		seconds := rapid.SampledFrom([]int64{0, edge, -edge, 1000 * edge, -1000 * edge}).Draw(t, "near")
		seconds += rapid.Int64Range(-edge, edge).Draw(t, "off")
		date := time.Unix(start.Unix()+seconds, rapid.Int64Range(0, 1e9-1).Draw(t, "nanoseconds"))
		when := pair.Date(date)
		require.True(t, when.Wall)
		switch {
		case seconds >= edge:
			require.Equal(t, timemath.Never, when.At)
		case seconds <= -edge:
			require.Equal(t, -timemath.Never, when.At)
		default:
			require.Equal(t, date.Sub(start), when.At)
			require.True(t, pair.Now().Time(when).Equal(date))
		}
	})
}
