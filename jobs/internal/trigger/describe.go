package trigger

import (
	"fmt"
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/when"
)

func (p *Plan) Describe() string {
	var text string
	switch {
	case p.expression != nil:
		text = fmt.Sprintf("%s (%s)", p.expression.Describe(), p.Location)
	case p.period > 0:
		text = "every " + when.Format(p.period)
	case p.FixedDelay != 0:
		text = when.Format(p.FixedDelay) + " after each run ends"
	default:
		text = "once, at " + p.format(p.At)
	}
	if !p.StartAt.IsZero() {
		text += ", from " + p.format(p.StartAt)
	}
	if !p.EndAt.IsZero() {
		text += ", until " + p.format(p.EndAt)
	}
	if p.Limit > 0 {
		text += fmt.Sprintf(", stopping after run %d", p.Limit)
	}
	if p.Calendar != "" {
		text += fmt.Sprintf(", except the times in calendar %q", p.Calendar)
	}
	return text
}

func (p *Plan) format(t time.Time) string { return t.In(p.Location).Format("2006-01-02 15:04:05 MST") }

func (p *Plan) NeverFires(now time.Time) *check.FieldError {
	if when.HasCome(p.EndAt, now) {
		return check.Invalid("endAt", "has passed, so the trigger would never fire")
	}
	return check.Invalid(p.kinds()[0], "never fires: there is no time left that is %s", p.Describe())
}
