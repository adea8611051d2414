package engine

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/internal/guard"
	"github.com/punctual/punctual/internal/simtime"
)

const (
	// stuckAfter is how long a run may outlast its expected end, and how long due
	// work may wait for a worker of a fixed pool, before that is logged.
	stuckAfter = time.Minute
	// patrolGap is the least time between two rounds, each of which looks at every run.
	patrolGap = time.Second
	// maxStuckLines is how many stuck tasks are logged in a minute. The rest wait their turn.
	maxStuckLines = 20
)

// patrol logs what stops work: a run that is stuck, and a pool that is full. It
// comes by within stuckAfter of the start of each run, so a quick run costs no
// timer of its own. It is not a task, as a stuck run may hold the last worker.
type patrol struct {
	timer     clockwork.Timer
	at        time.Duration // of the next round; never if none is planned
	notBefore time.Duration // the next round's earliest time
	stuck     int           // runs under way that it has found stuck

	lines      int           // how many more may be logged
	renewAt    time.Duration // when lines is next filled up
	quietUntil time.Duration // before which a full pool is not logged again
}

// patrolByLocked makes sure that a round comes by the given time.
func (e *Engine) patrolByLocked(at time.Duration) {
	p := &e.patrol
	at = max(at, p.notBefore)
	if at >= p.at {
		return
	}
	p.at = at
	if p.timer == nil {
		p.timer = e.clock.AfterFunc(at-e.clock.steady(), e.makeRound)
	} else {
		p.timer.Reset(at - e.clock.steady())
	}
}

func (e *Engine) makeRound() {
	e.mu.Lock()
	e.readClockLocked()
	e.patrol.at, e.patrol.notBefore = never, e.now+patrolGap
	warnings := append(e.findStuckLocked(), e.findStallLocked()...)
	e.unlock()
	for _, warn := range warnings {
		warn()
	}
}

// findStuckLocked returns a warning for each task that has newly stuck runs.
func (e *Engine) findStuckLocked() (warnings []func()) {
	p := &e.patrol
	var unlogged []*Worker
	for _, w := range e.crew {
		if w.Run == nil || w.logged || w.Entry().Group().Patient.Load() {
			continue
		}
		w.overdue.CompareAndSwap(0, int64(e.now+stuckAfter))
		if overdue := time.Duration(w.overdue.Load()); overdue > e.now {
			e.patrolByLocked(overdue)
			continue
		}
		if !w.stuck {
			w.stuck = true
			p.stuck++
		}
		unlogged = append(unlogged, w)
	}
	if e.now >= p.renewAt {
		p.lines, p.renewAt = maxStuckLines, e.now+time.Minute
	}
	for _, task := range byTask(unlogged) {
		if p.lines == 0 {
			e.patrolByLocked(p.renewAt)
			break
		}
		p.lines--
		for _, w := range task.workers {
			w.logged = true
		}
		first, stuck := task.workers[0], p.stuck
		logger, due := cmp.Or(first.Entry().Group().Logger, e.Logger), e.Recent().Time(first.Due)
		warnings = append(warnings, func() {
			guard.Warn(logger, "task is still running", slog.String("task", task.name),
				slog.Time("due", due), slog.Int("runs", len(task.workers)), slog.Int("stuck", stuck))
		})
	}
	return warnings
}

// taskRuns is the workers that run tasks of one name.
type taskRuns struct {
	name    string
	workers []*Worker
}

// byTask groups workers. The task with the most comes first, and within it the oldest run.
func byTask(workers []*Worker) (tasks []taskRuns) {
	byName := map[string][]*Worker{}
	for _, w := range workers {
		byName[w.Name()] = append(byName[w.Name()], w)
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		slices.SortFunc(byName[name], func(a, b *Worker) int { return cmp.Compare(a.Due.At, b.Due.At) })
		tasks = append(tasks, taskRuns{name, byName[name]})
	}
	slices.SortStableFunc(tasks, func(a, b taskRuns) int { return cmp.Compare(len(b.workers), len(a.workers)) })
	return tasks
}

// stallAfterLocked is how long due work may wait for a worker. A fixed pool is
// meant to be full at times, and an elastic one never.
func (e *Engine) stallAfterLocked() time.Duration {
	if e.core == e.limit {
		return stuckAfter
	}
	return patrolGap
}

// expectStallLocked has the patrol come when a pool that stays full will have stalled.
func (e *Engine) expectStallLocked() {
	due := e.earliest
	if first := e.ready.peek(); first != nil {
		due = min(due, first.due)
	}
	e.patrolByLocked(max(simtime.Add(max(due, e.claimedAt), e.stallAfterLocked()), e.patrol.quietUntil))
}

// stalledLocked returns how long due work has waited for a worker, if that is too long, else zero.
func (e *Engine) stalledLocked() time.Duration {
	if e.root.running < e.limit {
		return 0
	}
	e.readClockLocked()
	first := e.dueLocked()
	if first == nil {
		return 0
	}
	if waited := e.now - max(first.due, e.claimedAt); waited >= e.stallAfterLocked() {
		return waited
	}
	return 0
}

func (e *Engine) findStallLocked() (warnings []func()) {
	waited := e.stalledLocked()
	if waited == 0 || e.now < e.patrol.quietUntil {
		return nil
	}
	e.patrol.quietUntil = simtime.Add(e.now, max(waited, time.Minute)) // ever less often
	workers, most := e.limit, byTask(e.root.workersLocked())[0]
	return []func(){func() {
		guard.Warn(e.Logger, "every worker is busy, so tasks that are due cannot start", slog.Int("workers", workers),
			slog.Duration("waited", waited), slog.String("task", most.name), slog.Int("runs", len(most.workers)))
	}}
}
