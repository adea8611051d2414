package fakeclock

import (
	"sync"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/internal/indexed"
	"github.com/punctual/punctual/internal/simtime"
	"github.com/punctual/punctual/internal/timemath"
)

// After is NewTimer(d).Chan().
func (c *Clock) After(d time.Duration) <-chan time.Time { return c.NewTimer(d).Chan() }

// NewTimer returns a timer that sends the time after d. Only in a synctest bubble
// does Advance wait for whoever receives it.
func (c *Clock) NewTimer(d time.Duration) clockwork.Timer {
	t := c.newChannelTimer()
	t.Reset(d)
	return t
}

// AfterFunc calls f after d. Advance waits for f as it does for a task.
func (c *Clock) AfterFunc(d time.Duration, f func()) clockwork.Timer {
	t := &timer{timeline: simtime.Of(c)}
	t.event = t.timeline.NewEvent(func(turn *simtime.Turn) {
		turn.BusyWith(t)
		f()
	})
	t.Reset(d)
	return t
}

// NewTicker returns a ticker with period d. It panics unless d is positive.
func (c *Clock) NewTicker(d time.Duration) clockwork.Ticker {
	t := ticker{c.newChannelTimer()}
	t.Reset(d)
	return t
}

type timer struct {
	timeline *simtime.Timeline
	event    *simtime.Event
	ticks    chan time.Time // nil for AfterFunc

	mu     sync.Mutex
	due    time.Duration
	period time.Duration // zero unless it is a ticker
}

func (c *Clock) newChannelTimer() *timer {
	t := &timer{timeline: simtime.Of(c), ticks: make(chan time.Time, 1)}
	t.event = t.timeline.NewEvent(func(*simtime.Turn) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.tickLocked()
	})
	return t
}

func (t *timer) String() string         { return "a callback of AfterFunc" }
func (t *timer) Chan() <-chan time.Time { return t.ticks }
func (t *timer) Stop() bool             { return t.set(timemath.Never, 0) }

func (t *timer) Reset(d time.Duration) bool { return t.set(d, 0) }

// set has the timer fire after d. As in package time, a tick that was not received is dropped.
func (t *timer) set(d, period time.Duration) (wasActive bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case <-t.ticks:
		wasActive = true
	default:
	}
	t.due, t.period = timemath.Add(t.timeline.Elapsed(), max(d, 0)), period
	wasActive = t.event.Set(t.due, indexed.NextOrder()) || wasActive
	if d <= 0 && t.ticks != nil {
		t.tickLocked()
	}
	return wasActive
}

func (t *timer) tickLocked() {
	if t.due > t.timeline.Elapsed() {
		return // set again since the event fired
	}
	select {
	case t.ticks <- t.timeline.Now():
	default:
	}
	if t.due = timemath.Add(t.due, t.period); t.period == 0 {
		t.due = timemath.Never
	}
	t.event.Set(t.due, indexed.NextOrder())
}

type ticker struct{ *timer }

func (t ticker) Stop() { t.timer.Stop() }

func (t ticker) Reset(d time.Duration) {
	if d <= 0 {
		panic("fakeclock: ticker period " + d.String() + " is not positive")
	}
	t.set(d, d)
}
