package pages

import (
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/punctual/punctual/internal/document"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/timeutil/cron"
)

// formWords replace the names that the scheduler uses for a programmer with those on the page.
var formWords = strings.NewReplacer(
	"before startAt", "before the start",
	"needs an app", "applies only to a job with an app",
	"a trigger needs one of cron, every, fixedDelay and at, with a value other than zero", "must be longer than zero",
	"cron, every or at", "Cron, Every or Once",
)

// refuseAll puts each field error in err beside the input that it is about.
func (f *form) refuseAll(err error, zone *time.Location) {
	for _, refused := range document.Errors[*jobs.FieldError](err) {
		f.refuseField(refused.Field, refused, zone)
	}
}

// refuseField words a refusal for the page, with any time in it as a form takes it, in zone.
func (f *form) refuseField(field string, refused *jobs.FieldError, zone *time.Location) {
	input := f.inputFor(field)
	ambiguous, isAmbiguous := errors.AsType[*cron.AmbiguousError](refused)
	trigger, inTrigger := strings.CutSuffix(input, "when")
	switch {
	case isAmbiguous && inTrigger:
		f.Refuse(input, ambiguous.Meanings()+". Choose a cron dialect, or name the weekdays, as in MON")
		f.Refuse(trigger+"dialect", "choose Spring or Quartz")
	case isAmbiguous:
		f.Refuse(input, ambiguous.Meanings()+". Name the weekdays, as in MON")
	default:
		f.Refuse(input, rewriteTimes(formWords.Replace(refused.Problem), func(t time.Time) string { return wallTime(t, zone) }))
	}
}

// inputFor finds the input that holds a refused field: children[2] is in
// children, and a trigger's expression, of whatever kind, in its when.
func (f *form) inputFor(field string) string {
	list, _, _ := strings.Cut(field, "[")
	item, _, _ := strings.Cut(field, ".")
	for _, name := range []string{field, item + ".when", list} {
		if f.Has(name) {
			return name
		}
	}
	return field
}

// utcTime finds the times that the scheduler writes in its own messages.
var utcTime = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)

// rewriteTimes replaces each time in one of the scheduler's messages with what write makes of it.
func rewriteTimes(message string, write func(time.Time) string) string {
	return utcTime.ReplaceAllStringFunc(message, func(text string) string {
		t, err := time.Parse(time.RFC3339, text)
		if err != nil {
			return text
		}
		return write(t)
	})
}
