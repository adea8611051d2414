package facade

import (
	"slices"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/internal/argument"
	"github.com/punctual/punctual/internal/missed"
)

// A TaskOption sets a policy of one task. Options combine in any order; of two
// that answer the same question, the later wins.
type TaskOption func(*options) error

// options is what a task's TaskOptions have asked for. To add an option, see
// "Adding a task option" in docs/architecture.md.
type options struct {
	policy
	references
	name string
}

// policy is the options that can be compared with ==. Tasks that have equal policies
// share one, so it is immutable once a task has it. Each field's zero value is its default.
type policy struct {
	schedule    *Schedule
	location    *time.Location
	missed      missed.Policy
	overlap     overlap
	timeout     time.Duration
	retry       errorhandling.Retry
	jitter      time.Duration
	start, end  time.Time
	limit       int
	immediately bool
	local       bool
}

// references is the options that cannot be in policy: slices, maps, functions and
// interface values. A task that sets any has a copy of its own, which is immutable too.
type references struct {
	tags []string
}

type overlap uint8

const (
	waitOverlap overlap = iota
	skipOverlap
	allowOverlap
	replaceOverlap
)

// isShared reports whether replicas must agree on the runs of a task of this kind.
func (p *policy) isShared(k kind) bool { return p.schedule.locker != nil && k.repeats() && !p.local }

// needsWall reports whether the times of a task of this kind are worked out from the wall clock.
func (p *policy) needsWall(k kind) bool {
	return k == byCalendar || !p.start.IsZero() || !p.end.IsZero() || p.isShared(k)
}

// Name names the task, in logs, events and [Schedule.Lookup]. Adding under a name
// that exists replaces that task's body and policies and returns its handle. If
// a repeating schedule or a date is unchanged, the task keeps its next time. A
// delay counts from the latest call, and its run takes the place of any retries.
func Name(name string) TaskOption {
	return func(p *options) error {
		p.name = name
		return argument.NotBlank("name", name)
	}
}

// Tags adds tags, for [Schedule.Tagged].
func Tags(tags ...string) TaskOption {
	return func(p *options) error { p.tags = slices.Concat(p.tags, tags); return nil }
}

// RunAllMissed gives every planned time a run of its own, however late.
func RunAllMissed() TaskOption {
	return func(p *options) error { p.missed = missed.Policy{Mode: missed.RunAll}; return nil }
}

// RunMissedWithin is [RunAllMissed] for the times that are at most d old. Older
// ones are reported as missed.
func RunMissedWithin(d time.Duration) TaskOption {
	return func(p *options) error {
		p.missed = missed.Policy{Mode: missed.RunWithin, Threshold: d}
		return argument.NotNegative("age", d)
	}
}

// SkipMissed drops a run that would start more than threshold late. On a real
// clock every run is a little late, so threshold should not be zero.
func SkipMissed(threshold time.Duration) TaskOption {
	return func(p *options) error {
		p.missed = missed.Policy{Mode: missed.Skip, Threshold: threshold}
		return argument.NotNegative("threshold", threshold)
	}
}

// SkipOverlap drops the times that come while the task is running.
func SkipOverlap() TaskOption { return onOverlap(skipOverlap) }

// AllowOverlap starts each run on time, beside those still going. If they pile
// up until they hold more workers of the default pool than are left, new ones
// are skipped, and that is logged.
func AllowOverlap() TaskOption { return onOverlap(allowOverlap) }

// ReplaceOverlap cancels the context of the running run when the next is due,
// and starts that one when it has returned.
func ReplaceOverlap() TaskOption { return onOverlap(replaceOverlap) }

func onOverlap(answer overlap) TaskOption {
	return func(p *options) error { p.overlap = answer; return nil }
}

// Timeout cancels the context of each attempt after d. Zero means no timeout.
func Timeout(d time.Duration) TaskOption {
	return func(p *options) error { p.timeout = d; return argument.NotNegative("timeout", d) }
}

// Retry gives a failing run up to this many attempts, counting the first, with the
// waits of [errorhandling.Retry]. Waiting holds no worker, but counts as running
// for the overlap policy. An [errorhandling.Permanent] error ends the run.
func Retry(attempts int, firstBackoff time.Duration) TaskOption {
	return func(p *options) error {
		p.retry = errorhandling.Retry{Attempts: attempts, FirstBackoff: firstBackoff}
		if err := argument.Count("attempts", attempts); err != nil {
			return err
		}
		return argument.NotNegative("firstBackoff", firstBackoff)
	}
}

// Jitter delays each run by a random time under d. Planned times stay on the grid.
func Jitter(d time.Duration) TaskOption {
	return func(p *options) error { p.jitter = d; return argument.NotNegative("jitter", d) }
}

// Immediately adds a run at once, even before [StartAt]. For a one-shot it is the
// only run. A task that is switched off, or added again with the same schedule, gets none.
func Immediately() TaskOption {
	return func(p *options) error { p.immediately = true; return nil }
}

// StartAt plans no run before t. An interval's first run is at t; if t is past,
// it is the next on the grid that begins at t.
func StartAt(t time.Time) TaskOption {
	return func(p *options) error { p.start = t.Round(0); return nil }
}

// EndAt plans no run after t, not even by jitter or a guard delay. The task
// completes after its last run.
func EndAt(t time.Time) TaskOption {
	return func(p *options) error { p.end = t.Round(0); return nil }
}

// Limit completes the task after n runs. The run of [Immediately] counts; retries, missed
// times and RunNow do not. Adding the name again with another schedule starts a new count.
func Limit(n int) TaskOption {
	return func(p *options) error { p.limit = n; return argument.Count("limit", n) }
}

// In sets the zone of this task's calendar rule.
func In(loc *time.Location) TaskOption {
	return func(p *options) error {
		p.location = loc
		if loc == nil {
			return argument.Invalid("location", "nil", "is no zone")
		}
		return nil
	}
}

// Local runs the task on every replica, whatever the locker or elector says.
func Local() TaskOption {
	return func(p *options) error { p.local = true; return nil }
}
