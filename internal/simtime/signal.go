package simtime

import "slices"

// Signal is a channel whose closing ends a sleep. The zero value never does.
type Signal struct {
	C <-chan struct{}
	// Announced promises that whoever closes C then calls [Timeline.Announce].
	// Without that, C is looked at whenever time is about to move.
	Announced bool
}

// watch is the set of callbacks that sleep until one channel closes.
type watch struct {
	c        <-chan struct{}
	sleepers map[*sleeper]bool
}

func (t *Timeline) watchForLocked(signal Signal, s *sleeper) {
	if signal.C == nil {
		return
	}
	w := t.watches[signal.C]
	if w == nil {
		w = &watch{signal.C, map[*sleeper]bool{}}
		if t.watches[w.c] = w; !signal.Announced || Closed(w.c) {
			t.suspects = append(t.suspects, w)
		}
	}
	w.sleepers[s], s.watches = true, append(s.watches, w)
}

// Announce says that c has been closed. A nil timeline has nobody to tell.
func (t *Timeline) Announce(c <-chan struct{}) {
	if t == nil {
		return
	}
	t.lock()
	defer t.mu.Unlock()
	t.announceLocked(c)
}

func (t *Timeline) announceLocked(c <-chan struct{}) {
	if w := t.watches[c]; w != nil && Closed(c) {
		delete(t.watches, c)
		t.suspects = append(t.suspects, w)
	}
}

// wakeReleasedLocked queues the sleepers whose channels have closed. Looking
// for them before time moves is what makes a cancellation deterministic.
func (t *Timeline) wakeReleasedLocked() {
	t.suspects = slices.DeleteFunc(t.suspects, func(w *watch) bool {
		if !Closed(w.c) {
			return len(w.sleepers) == 0
		}
		for s := range w.sleepers {
			s.event.setLocked(t.elapsed, s.event.order)
		}
		if t.watches[w.c] == w {
			delete(t.watches, w.c)
		}
		return true
	})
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
