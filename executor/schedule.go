package executor

import (
	"cmp"
	"time"

	"github.com/punctual/punctual/internal/engine"
)

// Task is the body of a task.
type Task = engine.Task

// Submit runs task once, as soon as a worker is free.
func (e *ScheduledExecutor) Submit(task Task) (*Future, error) { return e.Schedule(0, task) }

// Schedule runs task once, after delay. A negative delay counts as zero.
func (e *ScheduledExecutor) Schedule(delay time.Duration, task Task) (*Future, error) {
	if err := engine.CheckTask(task); err != nil {
		return nil, err
	}
	entry, err := e.engine().Root().After(delay, task)
	return (*Future)(entry), err
}

// ScheduleAt runs task once, when the wall clock reaches at, or at once if it has.
func (e *ScheduledExecutor) ScheduleAt(at time.Time, task Task) (*Future, error) {
	if err := engine.CheckTask(task); err != nil {
		return nil, err
	}
	return e.add(engine.Spec{Task: task, Plan: engine.Plan{When: engine.When{Time: at, Wall: true}}})
}

// ScheduleAtFixedRate runs task after initialDelay and then every period, with
// no drift. It never overlaps itself, and catches up on every run that it missed.
func (e *ScheduledExecutor) ScheduleAtFixedRate(initialDelay, period time.Duration, task Task) (*Future, error) {
	return e.repeat(initialDelay, "period", engine.Spec{Task: task, Interval: engine.Interval{Period: period}})
}

// ScheduleWithFixedDelay runs task after initialDelay, and then delay after each run ends.
func (e *ScheduledExecutor) ScheduleWithFixedDelay(initialDelay, delay time.Duration, task Task) (*Future, error) {
	return e.repeat(initialDelay, "delay", engine.Spec{Task: task, Interval: engine.Interval{Period: delay, AfterEnd: true}})
}

func (e *ScheduledExecutor) repeat(initialDelay time.Duration, argument string, spec engine.Spec) (*Future, error) {
	if err := cmp.Or(engine.CheckTask(spec.Task), engine.CheckPositive(argument, spec.Period)); err != nil {
		return nil, err
	}
	spec.Time, spec.Repeats = e.engine().Steady().Add(max(initialDelay, 0)), true
	return e.add(spec)
}

func (e *ScheduledExecutor) add(spec engine.Spec) (*Future, error) {
	entry, err := e.engine().Root().Add(spec)
	return (*Future)(entry), err
}
