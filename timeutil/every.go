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
	// In 128 bits, because a Duration holds only 292 years.
	high, low := bits.Mul64(uint64(after.Unix()-g.start.Unix()), uint64(time.Second))
	past := time.Duration(bits.Rem64(high, low, uint64(g.period)))
	past = (past - g.period + time.Duration(after.Nanosecond())) % g.period
	past = (past + g.period - time.Duration(g.start.Nanosecond())) % g.period
	if past < 0 {
		past += g.period
	}
	return after.Round(0).Add(g.period - past)
}

func (g grid) Period() time.Duration { return g.period }

func (g grid) String() string {
	return fmt.Sprintf("every %v from %s", g.period, g.start.Format(time.RFC3339Nano))
}
