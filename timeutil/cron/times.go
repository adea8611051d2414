package cron

import "github.com/punctual/punctual/timeutil/internal/wall"

const (
	allSixty set = 1<<60 - 1
	allHours     = set(wall.AllHours)
)

// times are the times of day at which an expression fires.
type times struct{ seconds, minutes, hours set }

// clock splits a second of the day into hour, minute and second.
func clock(second int) (h, m, s int) {
	return second / wall.Hour, second / wall.Minute % 60, second % 60
}

func (t *times) has(second int) bool {
	h, m, s := clock(second)
	return t.hours.has(h) && t.minutes.has(m) && t.seconds.has(s)
}

// from returns the earliest of the times at or after a second of the day. If
// there is none, the result is wall.Day or more.
func (t *times) from(second int) int {
	h, m, s := clock(second)
	if t.hours.has(h) {
		if s = t.seconds.from(s); s < 60 && t.minutes.has(m) {
			return h*wall.Hour + m*wall.Minute + s
		}
		if m = t.minutes.from(m + 1); m < 60 {
			return h*wall.Hour + m*wall.Minute + t.seconds.least()
		}
	}
	return t.firstIn(t.hours.from(h + 1))
}

func (t *times) firstIn(hour int) int {
	return hour*wall.Hour + t.minutes.least()*wall.Minute + t.seconds.least()
}
