package simtime

import (
	"time"

	"github.com/punctual/punctual/internal/indexed"
	"github.com/punctual/punctual/internal/timemath"
)

// sleeper is a goroutine that waits for its event, or for a signal.
type sleeper struct {
	event   Event
	turn    *Turn // nil if it is not a callback
	watches []*watch
	resumed chan struct{}
}

// Sleep returns after d of simulated time, or at either signal. A callback that
// sleeps counts as settled.
func (t *Timeline) Sleep(d time.Duration, done, canceled Signal) {
	t.lock()
	t.sleepAndUnlock(t.callerLocked(), d, done, canceled)
}

func (t *Timeline) sleepAndUnlock(turn *Turn, d time.Duration, done, canceled Signal) {
	s := &sleeper{turn: turn, resumed: make(chan struct{})}
	s.event = Event{timeline: t, sleeper: s}
	s.event.setLocked(timemath.Add(t.elapsed, d), indexed.NextOrder())
	if turn == nil {
		t.kickLocked() // what it waits for may be due now
	} else {
		t.watchForLocked(done, s)
		t.watchForLocked(canceled, s)
		t.leaveLocked(turn)
	}
	t.mu.Unlock()
	select {
	case <-s.resumed:
		return
	case <-done.C:
	case <-canceled.C:
	}
	t.lock()
	if turn == nil {
		s.event.setLocked(timemath.Never, 0)
		t.mu.Unlock()
		return
	}
	// A callback must not go on by itself, as only one may be awake. So it has its wake-up
	// queued as an event, makes sure that there is a driver, and waits to be resumed.
	t.announceLocked(done.C)
	t.announceLocked(canceled.C)
	t.kickLocked()
	t.mu.Unlock()
	<-s.resumed
}

// resumeLocked wakes a sleeper. If that is a callback, its goroutine becomes the driver.
func (t *Timeline) resumeLocked(s *sleeper) {
	for _, w := range s.watches {
		if delete(w.sleepers, s); len(w.sleepers) == 0 && t.watches[w.c] == w {
			delete(t.watches, w.c)
		}
	}
	if s.turn != nil {
		t.driver, t.awake[s.turn.goroutine] = s.turn, s.turn
	}
	close(s.resumed)
}
