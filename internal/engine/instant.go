package engine

import (
	"cmp"
	"time"

	"github.com/punctual/punctual/internal/simtime"
)

// When is a time on the wall clock or on the steady (monotonic) one. Both count
// from the engine's start, so they agree until the wall clock steps. Times that
// are over 292 years away saturate.
type When struct {
	At   time.Duration
	Wall bool
}

// anchor ties the two clocks together between steps. It never changes, so neither
// does a time that was worked out from it.
type anchor struct {
	wall   time.Time     // what the wall clock read,
	steady time.Duration // when the steady one read this
	skew   time.Duration // how far the wall clock is ahead
	date   time.Time     // wall with no monotonic part, so that comparisons see steps
}

func (c *clock) newAnchor(wall time.Time, steady time.Duration) *anchor {
	return &anchor{wall, steady, c.onWall(wall) - steady, wall.Round(0)}
}

// onWall is t.Sub(epoch) by the wall clock alone, at a fraction of the cost.
func (c *clock) onWall(t time.Time) time.Duration {
	seconds := time.Duration(t.Unix() - c.epoch.Unix())
	if seconds.Abs() >= never/time.Second {
		return never * time.Duration(cmp.Compare(seconds, 0))
	}
	return seconds*time.Second + time.Duration(t.Nanosecond()-c.epoch.Nanosecond())
}

// Date returns t as a time on the wall clock.
func (e *Engine) Date(t time.Time) When { return When{e.clock.onWall(t), true} }

// In returns the steady time that is delay from now. A negative delay counts as zero.
func (e *Engine) In(delay time.Duration) time.Duration {
	return simtime.Add(e.clock.steady(), max(delay, 0))
}

// Instant is one reading of both clocks.
type Instant struct {
	Steady, Wall time.Duration
	anchor       *anchor
}

// Now reads both clocks.
func (e *Engine) Now() Instant {
	wall, steady := e.clock.read()
	now := Instant{steady, e.clock.onWall(wall), e.anchor.Load()}
	if now.step().Abs() > e.clock.tolerance { // which the engine has not seen yet
		now.anchor = e.clock.newAnchor(wall, steady)
	}
	return now
}

// Recent is Now at half the cost: it reads the steady clock, and takes the wall
// clock not to have stepped since the engine last looked.
func (e *Engine) Recent() Instant {
	steady, anchor := e.clock.steady(), e.anchor.Load()
	return Instant{steady, steady + anchor.skew, anchor}
}

func (i Instant) step() time.Duration { return i.Wall - i.Steady - i.anchor.skew }

// On returns the reading of the wall clock or the steady one.
func (i Instant) On(wall bool) time.Duration {
	if wall {
		return i.Wall
	}
	return i.Steady
}

// Convert returns when as a time on the wall clock or the steady one.
func (i Instant) Convert(when When, wall bool) time.Duration {
	switch {
	case when.Wall == wall:
		return when.At
	case wall:
		return simtime.Add(when.At, i.anchor.skew)
	}
	return simtime.Add(when.At, -i.anchor.skew)
}

// Time returns what the wall clock shows at when.
func (i Instant) Time(when When) time.Time {
	if when.Wall {
		return i.anchor.date.Add(simtime.Add(when.At, -i.anchor.steady-i.anchor.skew))
	}
	return i.anchor.wall.Add(simtime.Add(when.At, -i.anchor.steady))
}
