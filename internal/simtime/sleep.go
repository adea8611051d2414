package simtime

import "time"

// sleeper is a goroutine that waits for its event, or for done or canceled to close.
type sleeper struct {
	event          Event
	turn           *Turn // nil if it is not a callback
	done, canceled <-chan struct{}
	resumed        chan struct{}
	index          int // in Timeline.sleepers, counted from 1; 0 if not there
}

// Sleep returns after d of simulated time, or once either channel is closed.
// Both may be nil. A callback that sleeps counts as settled.
func (t *Timeline) Sleep(d time.Duration, done, canceled <-chan struct{}) {
	t.mu.Lock()
	t.sleepAndUnlock(t.callerLocked(), d, done, canceled)
}

func (t *Timeline) sleepAndUnlock(turn *Turn, d time.Duration, done, canceled <-chan struct{}) {
	s := &sleeper{turn: turn, done: done, canceled: canceled, resumed: make(chan struct{})}
	s.event = Event{timeline: t, sleeper: s}
	s.event.setLocked(Add(t.elapsed, d), NextOrder())
	if turn == nil {
		t.kickLocked() // what it waits for may be due now
	} else {
		if done != nil || canceled != nil {
			t.sleepers = append(t.sleepers, s)
			s.index = len(t.sleepers)
		}
		t.leaveLocked(turn)
	}
	t.mu.Unlock()
	select {
	case <-s.resumed:
		return
	case <-done:
	case <-canceled:
	}
	t.mu.Lock()
	if turn == nil {
		s.event.setLocked(Never, 0)
		t.mu.Unlock()
		return
	}
	// The driver would find it too, at the same point in the order, but there may be none.
	t.kickLocked()
	t.mu.Unlock()
	<-s.resumed
}

// wakeReleasedLocked queues the sleepers whose channels have closed. Looking
// for them before time moves is what makes a cancellation deterministic.
func (t *Timeline) wakeReleasedLocked() {
	for _, s := range t.sleepers {
		if Closed(s.done) || Closed(s.canceled) {
			s.event.setLocked(t.elapsed, s.event.order)
		}
	}
}

func (t *Timeline) resumeLocked(s *sleeper) {
	if s.index > 0 {
		last := len(t.sleepers) - 1
		t.sleepers[last].index = s.index
		t.sleepers[s.index-1] = t.sleepers[last]
		t.sleepers[last], t.sleepers = nil, t.sleepers[:last]
	}
	if s.turn != nil {
		t.driver, t.awake[s.turn.goroutine] = s.turn, s.turn
	}
	close(s.resumed)
}

// Closed reports whether c, on which nothing is ever sent, has been closed.
func Closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
