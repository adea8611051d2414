package cron

import (
	"math/bits"
	"time"

	"github.com/punctual/punctual/timeutil/internal/wall"
)

// Count returns how many firings are later than after and not later than until.
// It takes one step for each day, however often the expression fires.
func (e *Expression) Count(after, until time.Time) (count int) {
	if e.period > 0 {
		return int(max(until.Sub(after), 0) / e.period)
	}
	for at := e.Next(after); !at.IsZero() && !at.After(until); at = e.Next(at) {
		// Count this firing, and then all that follow it on the same day, straight from the
		// fields. Stop early where the zone's offset changes, since only Next knows that policy.
		day, second := wall.Split(wall.Reading(at))
		ahead := min(int64(wall.Day-1-second), until.Unix()-at.Unix())
		if _, change := at.ZoneBounds(); change.After(at) {
			ahead = min(ahead, change.Unix()-1-at.Unix())
		}
		count++
		if e.dates.has(day) {
			count += e.times.upTo(second+int(ahead)) - e.times.upTo(second)
		}
		at = at.Add(time.Duration(ahead) * time.Second)
	}
	return count
}

// upTo counts the times from midnight up to and including a second of the day.
func (t *times) upTo(second int) int {
	h, m, s := clock(second)
	perMinute := t.seconds.countBelow(60)
	count := t.hours.countBelow(h) * t.minutes.countBelow(60) * perMinute
	if t.hours.has(h) {
		count += t.minutes.countBelow(m) * perMinute
	}
	if t.hours.has(h) && t.minutes.has(m) {
		count += t.seconds.countBelow(s + 1)
	}
	return count
}

func (s set) countBelow(n int) int { return bits.OnesCount64(uint64(s) & (1<<uint(n) - 1)) }
