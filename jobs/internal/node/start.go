package node

import (
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/internal/simtime"
)

// How long, in real time, an Advance waits for Run to be called. It may never
// be, so the wait halves each time that it was in vain.
const (
	longestStartWait  = 200 * time.Millisecond
	shortestStartWait = 2 * time.Millisecond
)

// holdFakeClock keeps a fakeclock from overtaking "go h.Run(ctx)".
func (h *Host) holdFakeClock() (release func()) {
	timeline := simtime.Of(h.Clock)
	if timeline == nil {
		return func() {}
	}
	var inVain atomic.Uint64
	return timeline.BeforeAdvance(func() {
		if len(h.queues()) == 0 {
			return // it only manages jobs
		}
		select {
		case <-h.started:
		case <-time.After(max(longestStartWait>>inVain.Load(), shortestStartWait)):
			if h.ran.Load() {
				<-h.started
			} else {
				inVain.Add(1)
			}
		}
	})
}

// bubbleSlowdown makes the poll come every ten minutes, and a renewal about every hour.
const bubbleSlowdown = 3000

// paced returns the interval for something that the node does by real time. A synctest
// bubble has no real time: there the fake clock moves all timers, and an idle simulated
// hour would take thousands of queries. A bubble has no other process to look out for either.
func (h *Host) paced(interval time.Duration) time.Duration {
	if h.Simulated && simtime.InBubble() {
		return min(interval, time.Minute) * bubbleSlowdown
	}
	return interval
}
