package facade

import (
	"cmp"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/internal/engine"
)

// hangAfter is how long a run may outlast its timeout or its task's next time
// before that is logged.
const hangAfter = time.Minute

// patrol comes by within hangAfter of the start of each run, and sets a watchdog
// for those that are still going. So a quick run costs no timer. Both are timers
// and not tasks, as a hung task may hold the last worker.
type patrol struct {
	coming atomic.Bool
	mu     sync.Mutex
	timer  clockwork.Timer
}

func (s *Schedule) callPatrol() {
	p := &s.patrol
	if p.coming.Load() || p.coming.Swap(true) {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = s.clock.AfterFunc(hangAfter, func() {
		p.coming.Store(false)
		eachTask(s.group.Busy(), (*task).watchForHang)
	})
}

func (p *patrol) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer != nil {
		p.timer.Stop()
	}
}

// patienceLocked returns how long an attempt that begins now may take before
// it times out or the task is next due. Zero is for ever.
func (t *task) patienceLocked(a *attempt, now engine.Instant) (patience time.Duration) {
	if t.hasNext {
		patience = max(now.Convert(t.due(), false).Sub(now.Steady), 1)
	} else if t.awaitsEnd {
		patience = t.timing.period
	}
	if timeout := a.policy.timeout; timeout > 0 && (patience == 0 || timeout < patience) {
		return timeout
	}
	return patience
}

func (t *task) watchForHang() {
	s := t.schedule
	t.mu.Lock()
	defer t.mu.Unlock()
	var unwatched []*attempt
	t.active.eachRunning(func(a *attempt) {
		if a.watchdog == nil && a.patience+hangAfter > hangAfter {
			unwatched = append(unwatched, a)
		}
	})
	// So that a fake clock gives the same log every time.
	slices.SortFunc(unwatched, func(a, b *attempt) int { return cmp.Or(a.planned.Compare(b.planned), a.taken.Compare(b.taken)) })
	for _, a := range unwatched {
		planned, limit := a.planned, a.patience+hangAfter
		a.watchdog = s.clock.AfterFunc(a.taken.Add(limit).Sub(s.engine.Steady()), func() {
			engine.Warn(s.logger, "task is still running",
				slog.String("task", t.Name()), slog.Time("planned", planned), slog.Duration("for", limit))
		})
	}
}
