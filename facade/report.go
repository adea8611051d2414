package facade

import (
	"log/slog"
	"time"

	"github.com/punctual/punctual/internal/clocks"
	"github.com/punctual/punctual/internal/engine"
	"github.com/punctual/punctual/internal/guard"
)

// A task warns once a minute, and a schedule ten times a second after a burst of
// a minute's worth. Otherwise an overload would feed on its own log.
const taskGap, scheduleGap = time.Minute, 100 * time.Millisecond

func describe(w *engine.Worker, attempt int) Run {
	return Run{Task: w.Name(), Named: w.Entry().Name() != "", Planned: w.Run.Planned(), Attempt: attempt}
}

func timeOf(now clocks.Instant) time.Time { return now.Time(clocks.When{At: now.Steady}) }

// record counts an attempt that has just ended.
func (e *edit) record(began clocks.Instant, err error) {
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
	x, spent := e.ownExtra(), e.schedule.warned.Load()
	next := max(time.Duration(spent), e.now.Steady) + scheduleGap
	if e.now.Steady < x.quietUntil || next > e.now.Steady+time.Minute || !e.schedule.warned.CompareAndSwap(spent, int64(next)) {
		return
	}
	x.quietUntil = e.now.Steady + taskGap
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
