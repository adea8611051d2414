package facade

import (
	"log/slog"
	"time"

	"github.com/punctual/punctual/internal/engine"
	"github.com/punctual/punctual/internal/guard"
)

// warningGap keeps a task that always overruns from flooding the log.
const warningGap = time.Minute

func describe(w *engine.Worker, attempt int) Run {
	return Run{Task: w.Name(), Named: w.Entry().Name() != "", Planned: w.Run.Planned(), Attempt: attempt}
}

func timeOf(now engine.Instant) time.Time { return now.Time(engine.When{At: now.Steady}) }

// record counts an attempt that has just ended.
func (e *edit) record(began engine.Instant, err error) {
	p := e.ownProgress()
	p.runs++
	p.lastStart, p.lastEnd, p.lastDuration = began.Wall, e.now.Steady, e.now.Steady-began.Steady
	if err != nil {
		e.ownExtra().failures++
	}
	if p.extra != noExtra {
		p.extra.outcome = err
	}
}

// skip counts and reports runs that were held back.
func (e *edit) skip(planned time.Time, count int, reason error) {
	e.ownExtra().skips += count
	e.tell(Skipped, planned, count, reason)
}

// miss counts and reports planned times that get no run.
func (e *edit) miss(planned time.Time, count int) {
	x := e.ownExtra()
	x.misses += count
	e.warn("task missed runs", slog.Int("missed", count), slog.Int("total", x.misses))
	e.tell(Missed, planned, count, nil)
}

func (e *edit) warn(message string, attrs ...slog.Attr) {
	x := e.ownExtra()
	if e.now.Steady < x.quietUntil {
		return
	}
	x.quietUntil = e.now.Steady + warningGap
	logger, name := e.schedule.emitter.Logger, slog.String("task", e.handle.snapshot().Name())
	e.outbox = append(e.outbox, func() { guard.Warn(logger, message, append([]slog.Attr{name}, attrs...)...) })
}

func (e *edit) tell(kind EventKind, planned time.Time, count int, reason error) {
	emitter := &e.schedule.emitter
	if !emitter.Heard() {
		return
	}
	run := Run{Task: e.handle.snapshot().Name(), Named: e.name != "", Planned: planned}
	event := Event{Run: run, Kind: kind, Time: timeOf(e.now), Count: count, Err: reason}
	e.outbox = append(e.outbox, func() { emitter.Emit(event) })
}
