// Package fakeclock is a clock for deterministic tests of scheduled code.
//
// One call of [Clock.Advance] visits every due time in order and returns when
// all that was due has finished, so a test needs no sleep and no channel:
//
//	clock := fakeclock.New(start)
//	s := facade.New(facade.WithClock(clock))
//	s.AddEveryHour(settle)
//	clock.Advance(30 * 24 * time.Hour) // settle has run for each hour
//
// During a run, Now is that run's due time. Runs that are due together start
// one at a time, in submission order, also across executors that share a clock.
//
// Inside a [testing/synctest] bubble, a run is settled when it has returned or
// waits for anything: a channel, an errgroup, a context. Advance moves the
// bubble's time too, so a task may also use [time.Sleep] and context.WithTimeout.
//
// Outside a bubble, a run may wait only in [Clock.Sleep], executor.Sleep, or the
// Wait or Shutdown of an executor on this clock. One that waits on anything else
// for five real seconds makes Advance panic, naming it.
//
// Work that is due already starts at the next Advance, Wait or Shutdown, or by
// itself after 20 ms of real time.
package fakeclock

import (
	"testing/synctest"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/internal/simtime"
)

// Clock is a [clockwork.Clock] that moves only when told to. Its methods may be
// called from any goroutine, and from inside a task.
type Clock struct{ link }

type link = simtime.Link

var _ clockwork.Clock = (*Clock)(nil)

// New returns a clock that reads start.
func New(start time.Time) *Clock { return &Clock{simtime.New(start)} }

// Advance lets d pass and returns when all is settled. Advance(0) settles what
// is due now. Inside a task it makes that task take d. It panics if d is negative.
func (c *Clock) Advance(d time.Duration) {
	if d < 0 {
		panic("fakeclock: Advance(" + d.String() + "): only Jump goes back")
	}
	if simtime.InBubble() {
		simtime.Of(c).AdvanceInBubble(d, synctest.Wait)
	} else {
		simtime.Of(c).Advance(d)
	}
}

// Jump moves only the wall clock, either way, as a clock step or a suspend
// does, and then settles. Delays, periods and timers are not affected.
func (c *Clock) Jump(d time.Duration) {
	c.Advance(0)
	simtime.Of(c).Jump(d)
	c.Advance(0)
}

// Now returns the wall time.
func (c *Clock) Now() time.Time { return simtime.Of(c).Now() }

// Since returns the wall time that has passed since t.
func (c *Clock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }

// Until returns the wall time left until t.
func (c *Clock) Until(t time.Time) time.Duration { return t.Sub(c.Now()) }

// Sleep returns once the clock has advanced by d.
func (c *Clock) Sleep(d time.Duration) {
	if d > 0 {
		simtime.Of(c).Sleep(d, simtime.Signal{}, simtime.Signal{})
	}
}
