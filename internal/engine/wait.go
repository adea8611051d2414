package engine

import (
	"context"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/internal/clocks"
	"github.com/punctual/punctual/internal/simtime"
)

var systemClocks = &clocks.Pair{Source: clockwork.NewRealClock()}

// startTimer sets a timer, making it if it is nil.
func (e *Engine) startTimer(timer *clockwork.Timer, d time.Duration, ring func()) {
	if *timer == nil {
		*timer = e.Clock.AfterFunc(d, ring)
	} else {
		(*timer).Reset(d)
	}
}

// close closes a channel for which somebody may be in await.
func (e *Engine) close(done chan struct{}) {
	close(done)
	e.Clocks.Timeline.Announce(done)
}

// await waits until done is closed, which wins if ctx has ended too, or for d.
func await(ctx context.Context, c *clocks.Pair, done <-chan struct{}, d time.Duration) error {
	var timeout <-chan time.Time
	switch {
	case d <= 0 || simtime.Closed(done) || done == nil && ctx.Err() != nil:
	case c.Timeline != nil:
		run := RunOf(ctx) // the end of a run's own context is announced
		own := run != nil && run.entry.engine().Clocks.Timeline == c.Timeline && ctx.Done() == run.Done()
		c.Timeline.Sleep(d, simtime.Signal{C: done, Announced: true}, simtime.Signal{C: ctx.Done(), Announced: own})
	default:
		if d != never {
			timer := c.Source.NewTimer(d)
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
