// Package trigger works out the times of a stored trigger. A [Plan] is the trigger,
// parsed, and a [Cursor] is how far it has come. Nothing here reads a clock or a store.
package trigger

import (
	"cmp"
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
)

// Spec is a trigger as it was given. jobs.Trigger explains the fields.
type Spec struct {
	Cron, Dialect, Zone string
	Every, FixedDelay   time.Duration
	At, StartAt, EndAt  time.Time
	Limit, Priority     int
	Calendar            string
	Ended               bool
}

// kinds lists the fields that are set, of those that say what a trigger is.
func (t *Spec) kinds() (fields []string) {
	for i, set := range [...]bool{t.Cron != "", t.Every != 0, t.FixedDelay != 0, !t.At.IsZero()} {
		if set {
			fields = append(fields, [...]string{"cron", "every", "fixedDelay", "at"}[i])
		}
	}
	return fields
}

func (t *Spec) check() *check.FieldError {
	switch kinds := t.kinds(); {
	case len(kinds) == 0:
		return check.Invalid("cron", "a trigger needs one of cron, every, fixedDelay and at, with a value other than zero")
	case len(kinds) > 1:
		return check.Invalid(kinds[1], "cannot go with %s: give the job a trigger for each", kinds[0])
	case !t.EndAt.IsZero() && t.EndAt.Before(t.StartAt):
		return check.Invalid("endAt", "is before startAt")
	case t.Limit < 0:
		return check.Invalid("limit", "is %d; it must not be negative", t.Limit)
	case t.Priority != int(int32(t.Priority)):
		return check.Invalid("priority", "is %d; it must fit 32 bits", t.Priority)
	}
	return cmp.Or(
		check.Duration("every", t.Every),
		check.Duration("fixedDelay", t.FixedDelay),
		check.Time("at", t.At),
		check.Time("startAt", t.StartAt),
		check.Needs(t.EndAt.Year() > 9999 || t.EndAt.Year() < 1, "endAt", "a year from 1 to 9999"),
		check.Needs(t.Dialect != "" && t.Cron == "", "dialect", "a cron expression"),
		check.OptionalName("calendar", t.Calendar),
	)
}

// Timing is the part of a trigger that must stay the same for it to keep its cursor.
func (t Spec) Timing() Spec {
	t.EndAt, t.Limit, t.Priority, t.Calendar, t.Ended = time.Time{}, 0, 0, "", false
	return t
}
