package facade

import (
	"log/slog"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/internal/clocks"
	"github.com/punctual/punctual/internal/guard"
)

// Warnings are limited, or logging them would make an overload worse.
const (
	taskWarningGap     = time.Minute            // between two warnings of one task
	scheduleWarningGap = 100 * time.Millisecond // on average, between two of one schedule
	scheduleWarningLag = time.Minute            // unused warnings are saved up for this long, which allows a burst of 600
)

// timeOf returns an instant as time.Now would have, with a monotonic reading if the clock has one.
func timeOf(now clocks.Instant) time.Time { return now.Time(clocks.When{At: now.Steady}) }

// record counts an attempt that has just ended.
func (e *edit) record(began clocks.Instant, err error) {
	p := e.editProgress()
	p.attempts++
	p.lastStart, p.lastDuration = began.Wall, e.now.Steady-began.Steady
	if err != nil {
		e.editExtra().failures++
	}
	if p.extra != nil || e.overlap == skipOverlap { // other tasks have no error to clear, and no use for lastEnd
		x := e.editExtra()
		x.lastError, x.lastEnd = err, e.now.Steady
	}
}

// skip counts and reports runs that were held back.
func (e *edit) skip(planned time.Time, count int, reason error) {
	e.editExtra().skips += count
	e.tell(Skipped, planned, count, reason)
}

// miss counts and reports planned times that get no run.
func (e *edit) miss(planned time.Time, count int) {
	x := e.editExtra()
	x.misses += count
	e.warn("task missed runs", slog.Int("missed", count), slog.Int("total", x.misses))
	e.tell(Missed, planned, count, nil)
}

// endByRuleError ends the series of a task whose rule has failed, and tells the error handler.
func (e *edit) endByRuleError(err error) {
	e.editExtra().ruleError, e.phase = err, exhausted
	emitter := &e.schedule.emitter
	failure := errorhandling.Failure{Task: e.label(), Planned: e.now.Time(e.planned()), Attempt: 1, Err: err}
	e.outbox = append(e.outbox, func() { emitter.Fail(failure) })
}

// warn logs a warning about the task, unless it or its schedule has warned too often.
func (e *edit) warn(message string, attrs ...slog.Attr) {
	x := e.editExtra()
	if e.now.Steady < x.quietUntil || !e.schedule.spendWarning(e.now.Steady) {
		return
	}
	x.quietUntil = e.now.Steady + taskWarningGap
	logger, name := e.schedule.emitter.Logger, slog.String("task", e.label())
	e.outbox = append(e.outbox, func() { guard.Warn(logger, message, append([]slog.Attr{name}, attrs...)...) })
}

// spendWarning takes one warning from the schedule's allowance, and reports whether there was one.
func (s *Schedule) spendWarning(now time.Duration) bool {
	spent := s.warnedUntil.Load()
	next := max(time.Duration(spent), now) + scheduleWarningGap
	return next <= now+scheduleWarningLag && s.warnedUntil.CompareAndSwap(spent, int64(next))
}

// tell gives the listeners an event that belongs to no attempt.
func (e *edit) tell(kind EventKind, planned time.Time, count int, reason error) {
	emitter := &e.schedule.emitter
	if !emitter.Heard() {
		return
	}
	run := Run{Task: e.label(), Named: e.name() != "", Planned: planned}
	event := Event{Run: run, Kind: kind, Time: timeOf(e.now), Count: count, Err: reason}
	e.outbox = append(e.outbox, func() { emitter.Emit(event) })
}
