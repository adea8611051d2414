package facade

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/punctual/punctual/internal/argument"
	"github.com/punctual/punctual/internal/taskname"
	"github.com/punctual/punctual/timeutil"
)

// Task is the body of a scheduled task. Its context is canceled by a timeout,
// Interrupt, ReplaceOverlap, a shutdown that is cut short, and when it returns.
type Task = func(context.Context) error

// Func makes a task of a plain function.
func Func(function func()) Task {
	if function == nil {
		return nil
	}
	return taskname.Alias(func(context.Context) error { function(); return nil }, function)
}

// AddEveryMillisecond runs task at once and then every n milliseconds.
func (s *Schedule) AddEveryMillisecond(n int, task Task, opts ...TaskOption) (*Handle, error) {
	period, err := periodOf(n, time.Millisecond)
	return s.add(&timing{kind: interval, period: period}, err, task, opts)
}

// AddEverySecond runs task every n seconds, first after n seconds.
func (s *Schedule) AddEverySecond(n int, task Task, opts ...TaskOption) (*Handle, error) {
	period, err := periodOf(n, time.Second)
	return s.add(every(period), err, task, opts)
}

// AddEverySecondAfter runs task after delay seconds and then every n seconds.
func (s *Schedule) AddEverySecondAfter(delay, n int, task Task, opts ...TaskOption) (*Handle, error) {
	initial, delayErr := durationOf("delay", delay, time.Second)
	period, err := periodOf(n, time.Second)
	return s.add(&timing{kind: interval, initial: max(initial, 0), period: period}, cmp.Or(delayErr, err), task, opts)
}

// AddEveryMinute runs task every n minutes, first after n minutes.
func (s *Schedule) AddEveryMinute(n int, task Task, opts ...TaskOption) (*Handle, error) {
	period, err := periodOf(n, time.Minute)
	return s.add(every(period), err, task, opts)
}

// AddEveryMinuteZeroStart runs task whenever the minutes since local midnight
// are a multiple of n, which is 1 to 1440.
func (s *Schedule) AddEveryMinuteZeroStart(n int, task Task, opts ...TaskOption) (*Handle, error) {
	aligned, err := s.alignments.Get(n, func() (timing, error) {
		rule, err := timeutil.AlignedMinutes(n)
		return s.toRemember(rule, 0), err
	})
	return s.add(aligned, err, task, opts)
}

// AddEveryHour runs task one second after the top of each local hour, so that it
// never sees the hour before.
func (s *Schedule) AddEveryHour(task Task, opts ...TaskOption) (*Handle, error) {
	return s.add(&s.hourly, nil, task, opts)
}

// AddFixedTime runs task daily, one second after the given local time, or two
// after midnight, so that it never sees the day before. Hour 24 means 0.
func (s *Schedule) AddFixedTime(hour, min, sec int, task Task, opts ...TaskOption) (*Handle, error) {
	daily, err := s.times.Get(timeutil.TimeOfDay{Hour: hour, Minute: min, Second: sec}, func() (timing, error) {
		rule, err := timeutil.Daily(hour, min, sec)
		if hour%24 == 0 && min == 0 && sec == 0 {
			return s.toRemember(rule, 2*time.Second), err
		}
		return s.toRemember(rule, time.Second), err
	})
	return s.add(daily, err, task, opts)
}

// AddFixedHour is AddFixedTime(hour, 0, 0).
func (s *Schedule) AddFixedHour(hour int, task Task, opts ...TaskOption) (*Handle, error) {
	return s.AddFixedTime(hour, 0, 0, task, opts...)
}

// AddDelaySeconds runs task once, after n seconds. A negative n means at once.
func (s *Schedule) AddDelaySeconds(n int, task Task, opts ...TaskOption) (*Handle, error) {
	delay, err := durationOf("n", n, time.Second)
	return s.add(after(delay), err, task, opts)
}

// AddDelay runs task once, after d. A negative d means at once.
func (s *Schedule) AddDelay(d time.Duration, task Task, opts ...TaskOption) (*Handle, error) {
	return s.add(after(d), nil, task, opts)
}

// AddDelayTask runs task once, when the wall clock reaches at, or at once if it has.
func (s *Schedule) AddDelayTask(at time.Time, task Task, opts ...TaskOption) (*Handle, error) {
	return s.add(&timing{kind: onceAt, at: at}, nil, task, opts)
}

// AddEvery runs task every d, first after d.
func (s *Schedule) AddEvery(d time.Duration, task Task, opts ...TaskOption) (*Handle, error) {
	return s.add(every(d), argument.Positive("period", d), task, opts)
}

// AddFixedDelay runs task after d, and then d after each run ends.
func (s *Schedule) AddFixedDelay(d time.Duration, task Task, opts ...TaskOption) (*Handle, error) {
	return s.add(&timing{kind: fixedDelay, initial: d, period: d}, argument.Positive("delay", d), task, opts)
}

// AddCron runs task at each match of a Unix, Spring or Quartz expression; see
// package cron. With "-", the task is listed and runs only for [Handle.RunNow].
func (s *Schedule) AddCron(expr string, task Task, opts ...TaskOption) (*Handle, error) {
	timing, err := s.byCron(expr)
	return s.add(timing, err, task, opts)
}

// Add runs task at each time of rule, which sees times in the task's location.
// The task completes when the rule ends.
func (s *Schedule) Add(rule timeutil.Rule, task Task, opts ...TaskOption) (*Handle, error) {
	return s.add(byRule(rule), nil, task, opts)
}

func durationOf(name string, n int, unit time.Duration) (time.Duration, error) {
	if time.Duration(n).Abs() > math.MaxInt64/unit {
		return 0, argument.Invalid(name, n, "overflows a time.Duration")
	}
	return time.Duration(n) * unit, nil
}

func periodOf(n int, unit time.Duration) (time.Duration, error) {
	period, err := durationOf("n", n, unit)
	return period, cmp.Or(argument.Count("n", n), err)
}
