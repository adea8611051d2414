package guard

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/punctual/punctual/internal/missed"
	"github.com/punctual/punctual/timeutil"
)

// ErrNeverFires is wrapped by the error for a schedule that is sound, but has no time left.
var ErrNeverFires = errors.New("never fires")

// Rule is a user's rule made safe to follow. One that panics, or gives a
// time that is not later than its argument, ends there and leaves Err.
type Rule struct {
	Rule     timeutil.Rule
	Location *time.Location // in which the rule sees times; nil leaves them as they come
	Err      error
}

// Next is part of timeutil.Rule.
func (g *Rule) Next(after time.Time) (next time.Time) {
	after = g.localize(after)
	Try(context.Background(), func(context.Context) error {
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

func (g *Rule) localize(t time.Time) time.Time {
	if g.Location == nil {
		return t
	}
	return t.In(g.Location)
}

// Period passes on the spacing of an even rule.
func (g *Rule) Period() time.Duration { return missed.Period(g.Rule) }

// First is Next for a rule that is being added: having no time is an error.
func (g *Rule) First(after time.Time) (time.Time, error) {
	if g.Rule == nil {
		return time.Time{}, fmt.Errorf("%w: rule nil has no times", timeutil.ErrInvalid)
	}
	after = g.localize(after)
	first := g.Next(after)
	if first.IsZero() && g.Err == nil {
		return first, fmt.Errorf("%w: rule %v %w after %s", timeutil.ErrInvalid, g.Rule, ErrNeverFires, after.Format(time.RFC3339))
	}
	return first, g.Err
}
