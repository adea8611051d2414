package simtime

import (
	"time"

	"github.com/punctual/punctual/internal/timemath"
)

// bubble is an Advance under way inside a testing/synctest bubble.
//
// There the runtime can tell when every goroutine is waiting, whatever for. So
// Advance fires each event itself and waits for that, and callbacks need not say
// when they sleep. The bubble's own time passes in step with the timeline's,
// which makes time.Sleep and context.WithTimeout in a task follow it too.
type bubble struct {
	passing time.Time     // when the bubble's time began to pass; zero while it stands
	halt    chan struct{} // closed when somebody uses the timeline, which must stop time from passing
}

// AdvanceInBubble is Advance for a caller in a bubble. settle is synctest.Wait,
// which is passed in so that programs do not import package testing.
func (t *Timeline) AdvanceInBubble(d time.Duration, settle func()) {
	t.lock()
	if turn := t.callerLocked(); turn != nil || t.bubble != nil {
		t.takeTimeAndUnlock(turn, d)
		return
	}
	t.passGatesLocked()
	t.target, t.bubble = timemath.Add(t.target, d), &bubble{}
	for more := true; more; more = t.stepLocked() {
		t.mu.Unlock()
		settle()
		t.lock()
	}
	t.bubble, t.driver = nil, nil
	t.mu.Unlock()
}

// stepLocked fires one event, or else lets time pass. It reports false if there
// is neither to do.
func (t *Timeline) stepLocked() bool {
	if t.firstLocked() > t.elapsed {
		t.wakeReleasedLocked()
	}
	switch {
	case len(t.events) > 0 && t.firstLocked() <= t.elapsed:
		go t.fireAlone(t.events[0])
	case t.elapsed < t.target:
		t.passLocked(min(t.firstLocked(), t.target))
	default:
		return false
	}
	return true
}

func (t *Timeline) fireAlone(event *Event) {
	t.takeTurn(&Turn{timeline: t}, func(turn *Turn) { t.fireLocked(event, turn) })
}

// passLocked lets the bubble's time pass up to end. It stops sooner if a timer
// of package time wakes a goroutine that then uses the timeline.
func (t *Timeline) passLocked(end time.Duration) {
	halt := make(chan struct{})
	t.bubble.passing, t.bubble.halt = time.Now(), halt
	timer := time.NewTimer(end - t.elapsed)
	defer timer.Stop()
	t.mu.Unlock()
	select {
	case <-timer.C:
		t.lock()
		t.elapsed = end // also if the bubble's clock has reached the end of its range
	case <-halt:
		t.lock()
	}
}

// lock takes the lock, and brings elapsed up to date if time was passing.
func (t *Timeline) lock() {
	t.mu.Lock()
	if b := t.bubble; b != nil && !b.passing.IsZero() {
		t.elapsed += time.Since(b.passing)
		b.passing = time.Time{}
		close(b.halt)
	}
}

// InBubble reports whether the caller is in a synctest bubble, the one place
// where time.Now has no monotonic reading.
func InBubble() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Equal would not see the reading
}
