package node

import (
	"maps"
	"sync"

	"github.com/punctual/punctual/jobs/internal/ledger"
)

// Work names a handler on nodes, or an app. One of the two is empty.
type Work struct{ Handler, App string }

// WorkOf returns the name under which the work of a handler or an app is summed up.
func WorkOf(handler, app string) Work {
	if app != "" {
		return Work{App: app}
	}
	return Work{Handler: handler}
}

// rateWaits sums up how long rates have held back the attempts that a host has started.
type rateWaits struct {
	mu      sync.Mutex
	seconds map[Work]float64
}

func (w *rateWaits) add(started []*ledger.Run) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, r := range started {
		if r.LockedJob.HasRate() {
			if w.seconds == nil {
				w.seconds = map[Work]float64{}
			}
			w.seconds[WorkOf(r.Handler, r.App)] += r.RateWait.Seconds()
		}
	}
}

// RateWaits returns those sums, in seconds.
func (h *Host) RateWaits() map[Work]float64 {
	h.rateWaits.mu.Lock()
	defer h.rateWaits.mu.Unlock()
	return maps.Clone(h.rateWaits.seconds)
}
