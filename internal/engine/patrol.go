package engine

import (
	"cmp"
	"log/slog"
	"slices"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/internal/guard"
	"github.com/punctual/punctual/internal/timemath"
)

const (
	// stuckAfter is how long a run may outlast its expected end, and how long due
	// work may wait for a worker of a fixed pool, before that is logged.
	stuckAfter = time.Minute
	// patrolGap is the least time between two rounds, each of which logs one stuck task.
	patrolGap = time.Second
)

// patrol is one timer that logs stuck runs and a full pool. Each time that it fires
// is a round. A round comes within stuckAfter of the start of every run, so no run
// needs a timer of its own. It is not a task, as a stuck run may hold the last worker.
type patrol struct {
	timer      clockwork.Timer
	at         time.Duration // of the next round; never if none is planned
	notBefore  time.Duration // the next round's earliest time
	quietUntil time.Duration // before which a full pool is not logged again
}

// patrolByLocked makes sure that a round comes by the given time.
func (e *Engine) patrolByLocked(at time.Duration) {
	p := &e.patrol
	if at = max(at, p.notBefore); at < p.at {
		p.at = at
		e.startTimer(&p.timer, at-e.Clocks.Steady(), e.makeRound)
	}
}

func (e *Engine) makeRound() {
	e.mu.Lock()
	defer e.unlock()
	e.readClockLocked()
	stuck := e.stuckLocked()
	// A round looks at every stuck run, so the more there are, the longer the gap.
	e.patrol.at, e.patrol.notBefore = never, e.now+min(patrolGap*time.Duration(1+len(stuck)/200), stuckAfter)
	e.logStuckLocked(stuck)
	for _, w := range e.watchedLocked() {
		if !w.logged {
			w.overdue.CompareAndSwap(0, int64(e.now+stuckAfter))
			e.patrolByLocked(time.Duration(w.overdue.Load()))
		}
	}
	if waited := e.measureStallLocked(); waited > 0 && e.now >= e.patrol.quietUntil {
		e.logStallLocked(waited)
	}
}

// watchedLocked returns the busy workers whose runs may be logged as stuck.
func (e *Engine) watchedLocked() []*Worker {
	return slices.DeleteFunc(e.root.workersLocked(), func(w *Worker) bool { return w.Entry().Group().Patient.Load() })
}

func (e *Engine) stuckLocked() []*Worker {
	return slices.DeleteFunc(e.watchedLocked(), func(w *Worker) bool {
		overdue := time.Duration(w.overdue.Load())
		return overdue == 0 || overdue > e.now
	})
}

// logStuckLocked logs the run that has been stuck longest, and with it the others of its name.
func (e *Engine) logStuckLocked(stuck []*Worker) {
	total := len(stuck)
	stuck = slices.DeleteFunc(stuck, func(w *Worker) bool { return w.logged })
	if len(stuck) == 0 {
		return
	}
	first := slices.MinFunc(stuck, func(a, b *Worker) int { return cmp.Compare(a.overdue.Load(), b.overdue.Load()) })
	name, runs := first.Name(), 0
	for _, w := range stuck {
		if w.Name() == name {
			w.logged = true
			runs++
		}
	}
	e.warnLocked(first.Entry().Group(), "task is still running",
		slog.String("task", name), slog.Time("due", first.Call.Planned()), slog.Int("runs", runs), slog.Int("stuck", total))
}

// stallsAtLocked returns when work that is due at a time will have waited too long for a
// worker. A fixed pool gets a minute, as it is meant to be full at times. An elastic one
// should never be, and gets a second.
func (e *Engine) stallsAtLocked(due time.Duration) time.Duration {
	patience := patrolGap
	if e.core == e.limit {
		patience = stuckAfter
	}
	return timemath.Add(max(due, e.claimedAt), patience)
}

// measureStallLocked returns how long due work has waited for a worker, if that is
// long enough to be logged, else zero.
func (e *Engine) measureStallLocked() time.Duration {
	if e.poolFullLocked() {
		if first := e.pullDueLocked(); first != nil && e.now >= e.stallsAtLocked(first.due) {
			return e.now - max(first.due, e.claimedAt)
		}
	}
	return 0
}

func (e *Engine) logStallLocked(waited time.Duration) {
	e.patrol.quietUntil = timemath.Add(e.now, max(waited, time.Minute)) // the longer the stall, the longer the silence
	runs, most := map[string]int{}, ""
	for _, w := range e.root.workersLocked() {
		name := w.Name()
		runs[name]++
		if runs[name] > runs[most] {
			most = name
		}
	}
	e.warnLocked(e.root, "every worker is busy, so tasks that are due cannot start",
		slog.Int("workers", e.limit), slog.Duration("waited", waited), slog.String("task", most), slog.Int("runs", runs[most]))
}

// warnLocked leaves a warning for unlock to log, as a logger is the user's code.
func (e *Engine) warnLocked(g *Group, message string, attrs ...slog.Attr) {
	e.warnings = append(e.warnings, func() { guard.Warn(cmp.Or(g.Logger, e.Logger), message, attrs...) })
}
