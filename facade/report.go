package facade

import (
	"log/slog"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/internal/engine"
)

// missedLogGap keeps a task that always overruns from flooding the log.
const missedLogGap = time.Minute

// history is what a task has done.
type history struct {
	runs, failures, misses, skips int
	lastStart                     time.Time
	lastEnd                       time.Time // by the steady clock
	lastDuration                  time.Duration
	outcome                       error
	missedLogged                  time.Time
	brokenReported                bool
}

func (h *history) record(a *attempt, err error, end time.Time) {
	if h.runs++; err != nil {
		h.failures++
	}
	h.lastStart, h.lastEnd, h.lastDuration, h.outcome = a.began.Wall, end, end.Sub(a.began.Steady), err
}

// endedAfter reports whether the last run was still going at a steady time. It
// asks both clocks, as a step misleads either one.
func (h *history) endedAfter(steady time.Time, now engine.Instant) bool {
	return h.lastEnd.After(steady) && h.lastStart.Round(0).Add(h.lastDuration).After(now.Convert(engine.When{Time: steady}, true))
}

func (t *task) describe(planned time.Time, attempt int) Run {
	return Run{Task: t.Name(), Named: t.name != "", Planned: planned, Attempt: attempt}
}

// noteLocked counts runs that did not happen, and leaves an event for unlock.
func (t *task) noteLocked(kind EventKind, planned time.Time, count int, reason error, now engine.Instant) {
	h := &t.history
	if kind == Skipped {
		h.skips += count
	} else if h.misses += count; now.Steady.Sub(h.missedLogged) >= missedLogGap {
		h.missedLogged = now.Steady
		name, total := t.Name(), h.misses
		t.outbox = append(t.outbox, func() {
			engine.Warn(t.schedule.logger, "task missed runs",
				slog.String("task", name), slog.Int("missed", count), slog.Int("total", total))
		})
	}
	if len(t.schedule.listeners) > 0 {
		event := Event{Run: t.describe(planned, 0), Kind: kind, Time: now.Wall, Count: count, Err: reason}
		t.outbox = append(t.outbox, func() { t.deliver(event) })
	}
}

// announce tells the listeners of an attempt's start or end.
func (t *task) announce(a *attempt, kind EventKind, now engine.Instant, err error) {
	if len(t.schedule.listeners) > 0 {
		t.deliver(Event{
			Run: t.describe(a.planned, a.number), Kind: kind, Time: now.Wall, Count: 1, Err: err,
			Lateness: a.began.Steady.Sub(a.due), Duration: now.Steady.Sub(a.began.Steady),
		})
	}
}

func (t *task) deliver(event Event) {
	for _, listener := range t.schedule.listeners {
		errorhandling.Shield(t.schedule.logger, "listener", func() { listener(event) })
	}
}

func (t *task) fail(planned time.Time, attempt int, err error) {
	t.schedule.onError.Report(t.schedule.logger, errorhandling.Failure{Task: t.Name(), Planned: planned, Attempt: attempt, Err: err})
}
