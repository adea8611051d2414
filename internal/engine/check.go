package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/punctual/punctual/internal/guard"
	"github.com/punctual/punctual/internal/missed"
	"github.com/punctual/punctual/timeutil"
)

// Invalid returns the error for a bad argument.
func Invalid[T any](name string, value T, problem string) error {
	return fmt.Errorf("%w: %s %v %s", timeutil.ErrInvalid, name, value, problem)
}

// CheckTask refuses a nil task.
func CheckTask(task Task) error {
	if task == nil {
		return Invalid("task", "nil", "cannot be run")
	}
	return nil
}

// CheckPositive refuses a duration of zero or less.
func CheckPositive(name string, d time.Duration) error {
	if d <= 0 {
		return Invalid(name, d, "is not positive")
	}
	return nil
}

// GuardedRule is a user's rule made safe to follow. One that panics, or gives a
// time that is not later than its argument, ends there and leaves Err.
type GuardedRule struct {
	Rule timeutil.Rule
	Err  error
}

// Next is part of timeutil.Rule.
func (g *GuardedRule) Next(after time.Time) (next time.Time) {
	guard.Try(context.Background(), func(context.Context) error {
		next = g.Rule.Next(after)
		if !next.IsZero() && !next.After(after) {
			return fmt.Errorf("gave %v as the time after %v", next, after)
		}
		return nil
	}, func(err error) {
		if err != nil {
			next, g.Err = time.Time{}, fmt.Errorf("%w: rule %v: %w", timeutil.ErrInvalid, g.Rule, err)
		}
	})
	return next
}

// Period passes on the spacing of an even rule.
func (g *GuardedRule) Period() time.Duration { return missed.Period(g.Rule) }

// First is Next for a rule that is being added: having no time is an error.
func (g *GuardedRule) First(after time.Time) (time.Time, error) {
	if g.Rule == nil {
		return time.Time{}, Invalid("rule", "nil", "has no times")
	}
	first := g.Next(after)
	if first.IsZero() && g.Err == nil {
		return first, Invalid("rule", g.Rule, "never fires after "+after.Format(time.RFC3339))
	}
	return first, g.Err
}
