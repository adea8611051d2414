package executor

import (
	"cmp"
	"context"
	"time"

	"github.com/punctual/punctual/internal/argument"
	"github.com/punctual/punctual/internal/engine"
	"github.com/punctual/punctual/internal/guard"
	"github.com/punctual/punctual/timeutil"
)

// Task is the body of a task.
type Task = func(context.Context) error

// Planned returns the time at which the run that ctx belongs to was due, or zero
// for any other context.
func Planned(ctx context.Context) time.Time {
	if call := engine.CallOf(ctx); call != nil {
		return call.Planned()
	}
	return time.Time{}
}

// Sleep waits for d on the clock of the executor that runs the task, or for any
// other context on the real clock. It returns the context's error if that ends first.
func Sleep(ctx context.Context, d time.Duration) error { return engine.Sleep(ctx, d) }

// Submit runs task once, as soon as a worker is free.
func (e *ScheduledExecutor) Submit(task Task) (*Future, error) { return e.Schedule(0, task) }

// Schedule runs task once, after delay. A negative delay counts as zero.
func (e *ScheduledExecutor) Schedule(delay time.Duration, task Task) (*Future, error) {
	if err := argument.Task(task); err != nil {
		return nil, err
	}
	entry, err := e.root.After(delay, task)
	return (*Future)(entry), err
}

// ScheduleAt runs task once, when the wall clock reaches at, or at once if it has.
func (e *ScheduledExecutor) ScheduleAt(at time.Time, task Task) (*Future, error) {
	if err := argument.Task(task); err != nil {
		return nil, err
	}
	driver := &onceAt{at: at.Round(0)}
	return e.add(&driver.own, driver, task, engine.Plan{When: e.engine.Clocks.Date(at)})
}

// ScheduleAtFixedRate runs task after initialDelay and then every period, with
// no drift. It never overlaps itself, and catches up on every run that it missed.
func (e *ScheduledExecutor) ScheduleAtFixedRate(initialDelay, period time.Duration, task Task) (*Future, error) {
	if err := cmp.Or(argument.Task(task), argument.Positive("period", period)); err != nil {
		return nil, err
	}
	driver := &periodic{period: period}
	return e.add(&driver.own, driver, task, repeatAt(e.engine.Clocks.In(initialDelay)))
}

// ScheduleWithFixedDelay runs task after initialDelay, and then delay after each run ends.
func (e *ScheduledExecutor) ScheduleWithFixedDelay(initialDelay, delay time.Duration, task Task) (*Future, error) {
	if err := cmp.Or(argument.Task(task), argument.Positive("delay", delay)); err != nil {
		return nil, err
	}
	driver := &periodic{period: delay, afterEnd: true}
	return e.add(&driver.own, driver, task, repeatAt(e.engine.Clocks.In(initialDelay)))
}

// ScheduleRule runs task at each time of rule, by the wall clock and in the
// clock's location. It never overlaps itself. If several times pass during a run
// or a suspend, one late run stands for them all, and their number is logged.
func (e *ScheduledExecutor) ScheduleRule(rule timeutil.Rule, task Task) (*Future, error) {
	if err := argument.Task(task); err != nil {
		return nil, err
	}
	driver := &byRule{rule: guard.Rule{Rule: rule}}
	first, err := driver.rule.First(e.engine.Clock.Now().Round(0))
	if err != nil {
		return nil, err
	}
	return e.add(&driver.own, driver, task, driver.moveTo(e.engine, first))
}

func (e *ScheduledExecutor) add(o *own, driver engine.Driver, task Task, first engine.Plan) (*Future, error) {
	e.root.Init(&o.entry, &o.home, driver, task)
	if err := o.entry.Submit(first, e.engine.Clocks.Steady()); err != nil {
		return nil, err
	}
	return (*Future)(&o.entry), nil
}
