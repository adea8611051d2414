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
	steady    func() time.Duration // reads the monotonic clock
	epoch     time.Time            // the wall time at which steady was zero
	timeline  *simtime.Timeline    // behind a fakeclock, which tells of its jumps
	system    bool                 // it is the operating system's
	tolerance time.Duration        // how far its two readings may drift apart; zero if it never steps unannounced
}

var systemClock = clock{Clock: clockwork.NewRealClock()}

func newClock(source clockwork.Clock) clock {
	epoch := source.Now()
	c := clock{Clock: source, epoch: epoch, timeline: simtime.Of(source)}
	c.steady = func() time.Duration { return source.Since(epoch) }
	_, fake := source.(*clockwork.FakeClock)  // keeps the monotonic part of the time that it started from
	ticks := !fake && epoch != epoch.Round(0) // != is what sees a monotonic part
	switch {
	case c.timeline != nil:
		c.steady = c.timeline.Elapsed
		wall, steady := c.read()
		c.epoch = wall.Add(-steady)
	case ticks && deadline.IsSystem(source):
		c.steady = func() time.Duration { return time.Since(epoch) }
		c.system, c.tolerance = true, time.Millisecond
	case ticks:
		c.tolerance = time.Millisecond
	}
	return c
}

// read reads both clocks at one instant.
func (c *clock) read() (wall time.Time, steady time.Duration) {
	if c.timeline == nil {
		wall = c.Now()
		return wall, wall.Sub(c.epoch)
	}
	for {
		steady, wall = c.steady(), c.Now()
		if steady == c.steady() {
			return wall, steady
		}
	}
}

// start sets a timer, making it if it is nil.
func (c *clock) start(timer *clockwork.Timer, d time.Duration, ring func()) {
	if *timer == nil {
		*timer = c.AfterFunc(d, ring)
	} else {
		(*timer).Reset(d)
	}
}

// close closes a channel for which somebody may be in await.
func (c *clock) close(done chan struct{}) {
	close(done)
	c.timeline.Announce(done)
}

// signal returns the end of ctx, which is announced if it is that of a run.
func (c *clock) signal(ctx context.Context) simtime.Signal {
	run := RunOf(ctx)
	own := run != nil && run.entry.engine().clock.timeline == c.timeline && ctx.Done() == run.Done()
	return simtime.Signal{C: ctx.Done(), Announced: own}
}

// await waits until done is closed, which wins if ctx has ended too, or for d.
func (c *clock) await(ctx context.Context, done <-chan struct{}, d time.Duration) error {
	var timeout <-chan time.Time
	switch {
	case d <= 0 || simtime.Closed(done) || done == nil && ctx.Err() != nil:
	case c.timeline != nil:
		c.timeline.Sleep(d, simtime.Signal{C: done, Announced: true}, c.signal(ctx))
	default:
		if d != never {
			timer := c.NewTimer(d)
			defer timer.Stop()
			timeout = timer.Chan()
		}
		select {
		case <-timeout:
		case <-done:
		case <-ctx.Done():
		}
	}
	if simtime.Closed(done) {
		return nil
	}
	return ctx.Err()
}
