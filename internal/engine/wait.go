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

// await waits for d, or until done is closed. It returns the context's error if that
// ends while done is still open.
func await(ctx context.Context, c *clocks.Pair, done <-chan struct{}, d time.Duration) error {
	if d > 0 && !simtime.Closed(done) && (done != nil || ctx.Err() == nil) {
		// A fake clock must notice that a context has ended before it lets time move on. Call.Cancel
		// announces that for a call's own context. Any other the clock has to keep checking.
		call := CallOf(ctx)
		announced := call != nil && call.entry.engine().Clocks.Timeline == c.Timeline && ctx.Done() == call.Done()
		c.Sleep(d, simtime.Signal{C: done, Announced: true}, simtime.Signal{C: ctx.Done(), Announced: announced})
	}
	if simtime.Closed(done) {
		return nil
	}
	return ctx.Err()
}
