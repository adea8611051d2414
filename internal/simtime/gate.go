package simtime

import (
	"maps"
	"slices"
)

type gate struct{ wait func() }

// BeforeAdvance has wait called at the start of each Advance from outside a
// callback, until it is removed. It lets something that is starting in another
// goroutine set its first event before time moves.
func (t *Timeline) BeforeAdvance(wait func()) (remove func()) {
	g := &gate{wait}
	t.lock()
	defer t.mu.Unlock()
	t.gates[g] = true
	return func() {
		t.lock()
		defer t.mu.Unlock()
		delete(t.gates, g)
	}
}

// passGatesLocked calls each function that was given to BeforeAdvance. It lets go of the lock meanwhile.
func (t *Timeline) passGatesLocked() {
	if len(t.gates) == 0 {
		return
	}
	gates := slices.Collect(maps.Keys(t.gates))
	t.mu.Unlock()
	defer t.lock()
	for _, g := range gates {
		g.wait()
	}
}
