package executor

import (
	"cmp"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/internal/clocks"
	"github.com/punctual/punctual/internal/engine"
	"github.com/punctual/punctual/internal/guard"
	"github.com/punctual/punctual/internal/missed"
	"github.com/punctual/punctual/internal/simtime"
)

// once drives every one-shot that has a delay. The other drivers use it to call the task.
type once struct{}

func (once) Run(w *engine.Worker) {
	guard.Try(w.Run, w.Task, func(err error) {
		w.Run.Cancel()
		w.Ran(err)
		w.Outcome = err
		if err != nil {
			report(w, err)
		}
	})
}

func report(w *engine.Worker, err error) {
	e := w.Engine()
	e.OnError.Report(e.Logger, errorhandling.Failure{Task: w.Name(), Planned: w.Run.Planned(), Attempt: 1, Err: err})
}

// own is what a task with a driver of its own allocates with it.
type own struct {
	entry engine.Entry
	home  engine.Home
}

// dated is a driver that knows its next time on the wall clock. The engine knows
// neither the time's zone nor a time that is centuries away.
type dated interface{ date() time.Time }

// onceAt drives a one-shot that has a date.
type onceAt struct {
	own
	at time.Time
}

func (o *onceAt) date() time.Time { return o.at }

func (o *onceAt) Run(w *engine.Worker) {
	if w.Due.Wall { // unless Reset has moved it
		w.Run.SetPlanned(o.at)
	}
	once{}.Run(w)
}

// periodic drives a task that has a fixed rate or a fixed delay.
type periodic struct {
	own
	period   time.Duration
	afterEnd bool
}

func (p *periodic) Run(w *engine.Worker) {
	if p.afterEnd {
		defer func() { w.Plan(repeatAt(w.Engine().Clocks.In(p.period))) }()
	} else {
		w.Plan(repeatAt(simtime.Add(w.Due.At, p.period)))
	}
	once{}.Run(w)
}

func repeatAt(steady time.Duration) engine.Plan {
	return engine.Plan{When: clocks.When{At: steady}, Is: engine.Repeats}
}

// byRule drives a task by a rule. Its runs never overlap, so it needs no lock.
type byRule struct {
	own
	rule guard.Rule
	next atomic.Pointer[time.Time] // zero once the rule has ended
}

func (r *byRule) date() time.Time { return *r.next.Load() }

func (r *byRule) plan(e *engine.Engine, next time.Time) engine.Plan {
	r.next.Store(&next)
	if next.IsZero() {
		return engine.Plan{Is: engine.Final}
	}
	return engine.Plan{When: e.Clocks.Date(next), Is: engine.Repeats | engine.Dated}
}

func (r *byRule) Run(w *engine.Worker) {
	e := w.Engine()
	defer func() { // also if the rule calls Goexit
		w.Outcome = cmp.Or(r.rule.Err, w.Outcome)
		if r.rule.Err != nil {
			w.Plan(r.plan(e, time.Time{}))
			report(w, r.rule.Err)
		}
	}()
	now := e.Clock.Now().Round(0)
	if w.Replan {
		w.Plan(r.plan(e, r.rule.Next(now)))
		return
	}
	decision := missed.Policy{}.Decide(&r.rule, r.date(), now)
	w.Plan(r.plan(e, decision.Next))
	w.Run.SetPlanned(decision.Planned)
	if decision.Missed > 0 {
		guard.Warn(e.Logger, "task missed runs", slog.String("task", w.Name()), slog.Int("missed", decision.Missed))
	}
	once{}.Run(w)
}
