// Package clocks reads an injected clock as two: the steady (monotonic) one, which
// delays and periods follow, and the wall clock, which dates follow and which can step.
package clocks

import (
	"cmp"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/internal/deadline"
	"github.com/punctual/punctual/internal/simtime"
	"github.com/punctual/punctual/internal/timemath"
)

// Pair is the steady clock and the wall clock of one source, and what kind of source that is.
type Pair struct {
	Source    clockwork.Clock
	Steady    func() time.Duration // reads the steady clock
	Timeline  *simtime.Timeline    // nil unless the source is a fakeclock
	System    bool                 // the source is the operating system's
	Tolerance time.Duration        // drift beyond this counts as a step; zero if the source needs no watching for steps

	// Anchor is the one in force. The pair's owner replaces it when it sees a step.
	Anchor atomic.Pointer[Anchor]

	epoch time.Time // the wall time at which Steady was zero
}

// New returns the pair of clocks behind source.
func New(source clockwork.Clock) *Pair {
	epoch := source.Now()
	p := &Pair{Source: source, epoch: epoch, Timeline: simtime.Of(source)}
	p.Steady = func() time.Duration { return source.Since(epoch) }
	// Round(0) strips a monotonic reading, and only != notices that. clockwork's fake
	// keeps the reading of the time that it started from, but that means nothing.
	_, fake := source.(*clockwork.FakeClock)
	monotonic := !fake && epoch != epoch.Round(0)
	switch {
	case p.Timeline != nil:
		p.Steady = p.Timeline.Elapsed
		wall, steady := p.Read()
		p.epoch = wall.Add(-steady)
	case monotonic && deadline.IsSystem(source):
		p.Steady = func() time.Duration { return time.Since(epoch) }
		p.System, p.Tolerance = true, time.Millisecond
	case monotonic:
		p.Tolerance = time.Millisecond
	}
	p.Anchor.Store(p.NewAnchor(p.epoch, 0))
	return p
}

// Read reads both clocks at one instant.
func (p *Pair) Read() (wall time.Time, steady time.Duration) {
	if p.Timeline == nil {
		wall = p.Source.Now()
		return wall, wall.Sub(p.epoch)
	}
	for { // until the fake clock has not moved between the two readings
		steady, wall = p.Steady(), p.Source.Now()
		if steady == p.Steady() {
			return wall, steady
		}
	}
}

// Date returns t as a time on the wall clock.
func (p *Pair) Date(t time.Time) When {
	// This is t.Sub(epoch) with no regard to monotonic parts, at a fraction of the cost.
	seconds := time.Duration(t.Unix() - p.epoch.Unix())
	if seconds.Abs() >= timemath.Never/time.Second {
		return When{timemath.Never * time.Duration(cmp.Compare(seconds, 0)), true}
	}
	return When{seconds*time.Second + time.Duration(t.Nanosecond()-p.epoch.Nanosecond()), true}
}

// Sleep returns after d, or once either signal's channel is closed.
func (p *Pair) Sleep(d time.Duration, done, canceled simtime.Signal) {
	if p.Timeline != nil {
		p.Timeline.Sleep(d, done, canceled)
		return
	}
	var timeout <-chan time.Time
	if d != timemath.Never {
		timer := p.Source.NewTimer(d)
		defer timer.Stop()
		timeout = timer.Chan()
	}
	select {
	case <-timeout:
	case <-done.C:
	case <-canceled.C:
	}
}

// In returns the steady time that is delay from now. A negative delay counts as zero.
func (p *Pair) In(delay time.Duration) time.Duration {
	return timemath.Add(p.Steady(), max(delay, 0))
}
