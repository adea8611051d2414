package clocks

import (
	"time"

	"github.com/punctual/punctual/internal/timemath"
)

// When is a time on the wall clock or on the steady (monotonic) one. Both count
// from when the [Pair] was made, so they agree until the wall clock steps. Times that
// are over 292 years away saturate.
type When struct {
	At   time.Duration
	Wall bool
}

// Anchor is one reading of both clocks, by which times on one are converted to the
// other. It is replaced only when the wall clock steps. So a steady time always
// converts to the same wall time, which a fresh reading each time would not give.
type Anchor struct {
	Wall   time.Time     // what the wall clock read
	Steady time.Duration // what the steady clock read at that moment
	Skew   time.Duration // a wall [When] minus the steady one for the same moment

	date time.Time // Wall with no monotonic part, so that comparisons see steps
}

// NewAnchor returns the anchor for one reading of both clocks.
func (p *Pair) NewAnchor(wall time.Time, steady time.Duration) *Anchor {
	return &Anchor{wall, steady, p.Date(wall).At - steady, wall.Round(0)}
}

// Instant is one reading of both clocks.
type Instant struct {
	Steady, Wall time.Duration
	Anchor       *Anchor // the pair's, or a new one if the wall clock has stepped since
}

// Now reads both clocks.
func (p *Pair) Now() Instant {
	wall, steady := p.Read()
	now := Instant{steady, p.Date(wall).At, p.Anchor.Load()}
	if step := now.Wall - now.Steady - now.Anchor.Skew; step.Abs() > p.Tolerance {
		now.Anchor = p.NewAnchor(wall, steady)
	}
	return now
}

// Recent is Now at half the cost: it reads the steady clock, and takes the wall
// clock not to have stepped since the anchor was set.
func (p *Pair) Recent() Instant {
	steady, anchor := p.Steady(), p.Anchor.Load()
	return Instant{steady, steady + anchor.Skew, anchor}
}

// On returns the reading of the wall clock or the steady one.
func (i Instant) On(wall bool) time.Duration {
	if wall {
		return i.Wall
	}
	return i.Steady
}

// WallAt returns when as a time on the wall clock.
func (i Instant) WallAt(when When) time.Duration {
	if when.Wall {
		return when.At
	}
	return timemath.Add(when.At, i.Anchor.Skew)
}

// SteadyAt returns when as a time on the steady clock.
func (i Instant) SteadyAt(when When) time.Duration {
	if when.Wall {
		return timemath.Add(when.At, -i.Anchor.Skew)
	}
	return when.At
}

// Time returns what the wall clock shows at when.
func (i Instant) Time(when When) time.Time {
	if when.Wall {
		return i.Anchor.date.Add(timemath.Add(when.At, -i.Anchor.Steady-i.Anchor.Skew))
	}
	return i.Anchor.Wall.Add(timemath.Add(when.At, -i.Anchor.Steady))
}
