package timeutil

import (
	"fmt"
	"math/bits"
	"time"
)

// Every returns the rule of start, start + period, start + 2*period and so
// on. Daylight saving does not affect it; for "the same time each day" use
// [Daily] or [EveryDays]. A monotonic reading in start is ignored.
//
// The rule has a method Period() time.Duration.
func Every(period time.Duration, start time.Time) (Rule, error) {
	if period <= 0 {
		return nil, invalid("period", period, "more than zero")
	}
	return grid{period, start.UTC()}, nil
}

type grid struct {
	period time.Duration
	start  time.Time
}

func (g grid) Next(after time.Time) time.Time {
	if after.Before(g.start) {
		return g.start.In(after.Location())
	}
	seconds, nanos := after.Unix()-g.start.Unix(), after.Nanosecond()-g.start.Nanosecond()
	if nanos < 0 {
		seconds, nanos = seconds-1, nanos+1e9
	}
	// past is the time since the latest point of the grid. The time since start is
	// held in 128 bits, because a Duration holds only 292 years.
	high, low := bits.Mul64(uint64(seconds), 1e9)
	low, carry := bits.Add64(low, uint64(nanos), 0)
	past := time.Duration(bits.Rem64(high+carry, low, uint64(g.period)))
	return after.Round(0).Add(g.period - past)
}

func (g grid) Period() time.Duration { return g.period }

func (g grid) String() string {
	return fmt.Sprintf("every %v from %s", g.period, g.start.Format(time.RFC3339Nano))
}
