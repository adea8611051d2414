package engine

import (
	"context"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/internal/deadline"
	"github.com/punctual/punctual/internal/simtime"
)

// clock is the injected clock, with what is known of its nature.
type clock struct {
	clockwork.Clock
	epoch     time.Time         // the wall time at which elapsed was zero
	simulated *simtime.Timeline // behind a fakeclock, which tells of its jumps
	ticks     bool              // it moves by itself, and can step unannounced
	precise   bool              // it is the operating system's
}

var systemClock = clock{Clock: clockwork.NewRealClock()}

func newClock(source clockwork.Clock) clock {
	c := clock{Clock: source, epoch: source.Now(), simulated: simtime.Of(source)}
	if c.simulated != nil {
		wall, elapsed := c.read()
		c.epoch = wall.Add(-elapsed)
	}
	_, fake := source.(*clockwork.FakeClock)       // keeps the monotonic part of the time that it started from
	c.ticks = !fake && c.epoch != c.epoch.Round(0) // != is what sees a monotonic part
	c.precise = c.ticks && deadline.IsSystem(source)
	return c
}

// elapsed reads the monotonic clock.
func (c *clock) elapsed() time.Duration {
	switch {
	case c.precise:
		return time.Since(c.epoch)
	case c.simulated != nil:
		return c.simulated.Elapsed()
	}
	return c.Since(c.epoch)
}

// tolerance is how far the two clocks may move apart before that counts as a step.
func (c *clock) tolerance() time.Duration {
	if c.ticks {
		return time.Millisecond
	}
	return 0
}

// read reads both clocks at one instant.
func (c *clock) read() (wall time.Time, elapsed time.Duration) {
	if c.simulated == nil {
		wall = c.Now()
		return wall, wall.Sub(c.epoch)
	}
	for {
		if elapsed, wall = c.elapsed(), c.Now(); elapsed == c.elapsed() {
			return wall, elapsed
		}
	}
}

// close closes a channel for which somebody may be in await.
func (c *clock) close(done chan struct{}) {
	close(done)
	c.simulated.Announce(done)
}

// signal returns the end of ctx, which is announced if it is that of a run.
func (c *clock) signal(ctx context.Context) simtime.Signal {
	run := RunOf(ctx)
	own := run != nil && run.entry.engine().clock.simulated == c.simulated && ctx.Done() == run.Done()
	return simtime.Signal{C: ctx.Done(), Announced: own}
}

// await waits until done is closed, which wins if ctx has ended too.
func (c *clock) await(ctx context.Context, done <-chan struct{}) error {
	if c.simulated != nil && !simtime.Closed(done) {
		c.simulated.Sleep(never, simtime.Signal{C: done, Announced: true}, c.signal(ctx))
	} else if !simtime.Closed(done) {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
	if simtime.Closed(done) {
		return nil
	}
	return ctx.Err()
}

func (c *clock) sleep(ctx context.Context, d time.Duration) error {
	switch {
	case d <= 0 || ctx.Err() != nil:
	case c.simulated != nil:
		c.simulated.Sleep(d, simtime.Signal{}, c.signal(ctx))
	default:
		timer := c.NewTimer(d)
		defer timer.Stop()
		select {
		case <-timer.Chan():
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// Instant is one reading of both clocks. The steady clock is the monotonic one,
// labeled with what the wall clock would read had it never stepped.
type Instant struct {
	Wall, Steady time.Time
	tolerance    time.Duration
}

// Now reads both clocks.
func (e *Engine) Now() Instant {
	wall, elapsed := e.clock.read()
	return Instant{wall, e.clock.epoch.Add(elapsed), e.clock.tolerance()}
}

// Steady reads the steady clock.
func (e *Engine) Steady() time.Time { return e.clock.epoch.Add(e.clock.elapsed()) }

// On returns the reading of the wall clock or the steady one.
func (i Instant) On(wall bool) time.Time {
	if wall {
		return i.Wall.Round(0) // with no monotonic part, so that comparisons see steps
	}
	return i.Steady
}

// Convert returns the time of when on the wall clock or the steady one.
func (i Instant) Convert(when When, wall bool) time.Time {
	switch {
	case when.Wall == wall:
		return when.Time
	case i.On(true).Sub(i.Steady).Abs() <= i.tolerance:
		return when.Time // no step so far: keep the noise between readings out of it
	case wall:
		return i.Wall.Add(when.Time.Sub(i.Steady))
	}
	return i.Steady.Add(when.Time.Sub(i.On(true)))
}
