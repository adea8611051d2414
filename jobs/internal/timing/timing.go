// Package timing reads the texts in a trigger: its cron expression, dialect and zone.
package timing

import (
	"errors"
	"time"

	"github.com/punctual/punctual/internal/human"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/timeutil/cron"
)

// Timing is what those texts say.
type Timing struct {
	Location   *time.Location
	Expression *cron.Expression // nil unless the times come from cron fields
	Period     time.Duration    // of a trigger's Every, or of cron's "@every"
}

// Parse reads the texts of a trigger. Any of them may be empty.
func Parse(cronText, dialect, zone string, every time.Duration) (t Timing, fault *check.FieldError) {
	t.Period = every
	t.Location, fault = loadZone(zone)
	if fault == nil && cronText != "" {
		fault = t.parseCron(cronText, dialect, zone != "")
	}
	return t, fault
}

func (t *Timing) parseCron(text, dialectName string, hasZone bool) *check.FieldError {
	dialect, err := cron.ParseDialect(dialectName)
	if err != nil {
		return check.Invalid("dialect", "%w", err)
	}
	expression, err := cron.Parse(text, cron.WithDialect(dialect))
	if ambiguous, ok := errors.AsType[*cron.AmbiguousError](err); ok {
		const advice = `set the trigger's dialect to "spring" or "quartz", or name the weekdays, as in MON`
		return check.Invalid("cron", "%w", check.Refuse(err, "%s; %s", ambiguous.Meanings(), advice))
	}
	if err != nil {
		return check.Invalid("cron", "%w", err)
	}
	if named := expression.Location(); named != nil {
		if named == time.Local {
			return check.Invalid("cron", localZone)
		}
		if hasZone && named.String() != t.Location.String() {
			return check.Invalid("zone", "is %s, but the expression names %s", t.Location, named)
		}
		t.Location = named
	}
	t.Period = expression.Period()
	if t.Period == 0 {
		t.Expression = expression
	}
	return check.Duration("cron", t.Period)
}

const localZone = "the zone Local differs from node to node: give an IANA name, such as Europe/Berlin"

func loadZone(name string) (*time.Location, *check.FieldError) {
	if name == "" {
		return time.UTC, nil
	}
	zone, err := human.Zone(name)
	if err != nil {
		return nil, check.Invalid("zone", "%w", err)
	}
	if zone == time.Local {
		return nil, check.Invalid("zone", localZone)
	}
	return zone, nil
}
