package executor

import (
	"cmp"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/internal/clocks"
	"github.com/punctual/punctual/internal/engine"
	"github.com/punctual/punctual/internal/event"
	"github.com/punctual/punctual/internal/guard"
	"github.com/punctual/punctual/internal/missed"
	"github.com/punctual/punctual/internal/timemath"
)

// once drives every one-shot that has a delay. The other drivers use it to call the task.
type once struct{ unnamed }

// unnamed gives a driver its Name method. An executor's tasks go by their functions' names.
type unnamed struct{}

func (unnamed) Name() string { return "" }

func (once) Run(w *engine.Worker) {
	guard.Try(w.Call, w.Task, func(err error) {
		w.Call.Cancel()
		w.Ran(err)
		w.Outcome = err
		if err != nil {
			report(w, err)
		}
	})
}

func report(w *engine.Worker, err error) {
	e := w.Engine()
	event.Report(e.OnError, e.Logger, errorhandling.Failure{Task: w.Name(), Planned: w.Call.Planned(), Attempt: 1, Err: err})
}

// own is embedded in each driver that has state, so that the entry, its home and the
// driver take one allocation.
type own struct {
	unnamed
	entry engine.Entry
	home  engine.Home
}

// dated is a driver that keeps its next time as a time.Time. The engine keeps only an
// integer, which has no zone and cannot hold a time that is centuries away.
type dated interface{ date() time.Time }

// onceAt drives a one-shot that has a date.
type onceAt struct {
	own
	at time.Time
}

func (o *onceAt) date() time.Time { return o.at }

func (o *onceAt) Run(w *engine.Worker) {
	if w.Due.Wall { // unless Reset has moved it
		w.Call.SetPlanned(o.at)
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
		w.Plan(repeatAt(timemath.Add(w.Due.At, p.period)))
	}
	once{}.Run(w)
}

func repeatAt(steady time.Duration) engine.Plan {
	return engine.Plan{When: clocks.When{At: steady}, Repeats: true}
}

// byRule drives a task by a rule. Its runs never overlap, so it needs no lock.
type byRule struct {
	own
	rule guard.Rule
	next atomic.Pointer[time.Time] // zero once the rule has ended
}

func (r *byRule) date() time.Time { return *r.next.Load() }

// moveTo makes next the task's next time, and returns the plan for it.
func (r *byRule) moveTo(e *engine.Engine, next time.Time) engine.Plan {
	r.next.Store(&next)
	if next.IsZero() {
		return engine.Plan{Next: engine.Final}
	}
	return engine.Plan{When: e.Clocks.Date(next), Repeats: true, Dated: true}
}

func (r *byRule) Run(w *engine.Worker) {
	e := w.Engine()
	defer func() { // also if the rule calls Goexit
		w.Outcome = cmp.Or(r.rule.Err, w.Outcome)
		if r.rule.Err != nil {
			w.Plan(r.moveTo(e, time.Time{}))
			report(w, r.rule.Err)
		}
	}()
	now := e.Clock.Now().Round(0)
	if w.Corrected {
		w.Plan(r.moveTo(e, r.rule.Next(now)))
		return
	}
	decision := missed.Policy{}.Decide(&r.rule, r.date(), now)
	w.Plan(r.moveTo(e, decision.Next))
	w.Call.SetPlanned(decision.Planned)
	if decision.Missed > 0 {
		guard.Warn(e.Logger, "task missed runs", slog.String("task", w.Name()), slog.Int("missed", decision.Missed))
	}
	once{}.Run(w)
}
