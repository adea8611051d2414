package model

import (
	"cmp"
	"fmt"
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/timing"
	"github.com/punctual/punctual/jobs/internal/when"
)

// Describe checks the trigger and puts it in plain English, without a store. A
// fault is a *jobs.FieldError.
func (t Trigger) Describe() (string, error) {
	t = t.Tidy()
	if fault := t.checkFields(); fault != nil {
		return "", fault
	}
	parsed, fault := timing.Parse(t.Cron, t.Dialect, t.Zone, time.Duration(t.Every))
	if fault != nil {
		return "", fault
	}
	format := func(at time.Time) string { return at.In(parsed.Location).Format("2006-01-02 15:04:05 MST") }

	var text string
	switch {
	case parsed.Expression != nil:
		text = fmt.Sprintf("%s (%s)", parsed.Expression.Describe(), parsed.Location)
	case parsed.Period > 0:
		text = "every " + when.Format(parsed.Period)
	case t.FixedDelay != 0:
		text = t.FixedDelay.String() + " after each run ends"
	default:
		text = "once, at " + format(t.At)
	}
	if !t.StartAt.IsZero() {
		text += ", from " + format(t.StartAt)
	}
	if !t.EndAt.IsZero() {
		text += ", until " + format(t.EndAt)
	}
	if t.Limit > 0 {
		text += fmt.Sprintf(", stopping after run %d", t.Limit)
	}
	if t.Calendar != "" {
		text += fmt.Sprintf(", except the times in calendar %q", t.Calendar)
	}
	return text, nil
}

// kinds lists the fields that are set, of those that say what a trigger is.
func (t *Trigger) kinds() (fields []string) {
	for i, set := range [...]bool{t.Cron != "", t.Every != 0, t.FixedDelay != 0, !t.At.IsZero()} {
		if set {
			fields = append(fields, [...]string{"cron", "every", "fixedDelay", "at"}[i])
		}
	}
	return fields
}

func (t *Trigger) checkFields() *check.FieldError {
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
		check.Duration("every", time.Duration(t.Every)),
		check.Duration("fixedDelay", time.Duration(t.FixedDelay)),
		check.Time("at", t.At),
		check.Time("startAt", t.StartAt),
		check.Needs(t.EndAt.Year() > 9999 || t.EndAt.Year() < 1, "endAt", "a year from 1 to 9999"),
		check.Needs(t.Dialect != "" && t.Cron == "", "dialect", "a cron expression"),
		check.OptionalName("calendar", t.Calendar),
	)
}
