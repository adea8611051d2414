package pages

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/punctual/punctual/internal/document"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/timeutil/cron"
)

// previewTimes is how many of a trigger's times the form shows.
const previewTimes = 5

// checkTrigger reads one trigger of a form, and says what it would do in the
// stored job. What is wrong with it goes to the form.
func (q *request) checkTrigger(f *form, prefix string, stored jobs.Job) (jobs.Preview, error) {
	trigger := f.trigger(prefix, stored)
	if f.problemOf(prefix) != "" {
		return jobs.Preview{}, nil
	}
	preview, err := q.PreviewIn(q.Ctx, stored.Name, trigger, previewTimes)
	if refused, ok := errors.AsType[*jobs.FieldError](err); ok {
		f.refuseJobField(prefix+refused.Field, refused)
		return preview, nil
	}
	// The scheduler would run it at once, which nobody who types a date expects.
	isStored := slices.ContainsFunc(stored.Triggers, func(t jobs.Trigger) bool { return t.At.Equal(trigger.At) && t.Zone == trigger.Zone })
	if !trigger.At.IsZero() && !trigger.At.After(q.Now()) && !isStored {
		f.Refuse(prefix+"when", "this time has passed. Give a later one, or remove the trigger and use Run now")
	}
	return preview, err
}

// problemOf returns the first problem of the inputs whose names have the prefix.
func (f *form) problemOf(prefix string) string {
	for _, name := range slices.Sorted(maps.Keys(f.Problems)) {
		if strings.HasPrefix(name, prefix) {
			return f.Problems[name]
		}
	}
	return ""
}

// findOtherProblems marks all that is wrong with a refused form. The scheduler
// names one fault of a job at a time, so it is asked again without each.
func (q *request) findOtherProblems(f *form, stored jobs.Job) {
	const enough = 20
	for range enough {
		rest := newForm(maps.Clone(f.Values))
		maps.DeleteFunc(rest.Values, func(name string, _ []string) bool {
			return f.Problems[name] != "" || belongsTo(name, "triggers")
		})
		for _, required := range requiredInputs {
			if !rest.Has(required) || rest.Text(required) == "" {
				rest.Set(required, "…") // a stand-in
			}
		}
		found := len(f.Problems)
		f.refuseJob(q.putJob(rest.job(stored), jobs.PutOptions{DryRun: true}))
		if len(f.Problems) == found {
			return
		}
	}
}

// refuseJob marks the inputs that an error of the scheduler is about.
func (f *form) refuseJob(err error) {
	for _, refused := range document.Errors[*jobs.FieldError](err) {
		f.refuseJobField(refused.Field, refused)
	}
}

// formWords are the form's for those of the API.
var formWords = strings.NewReplacer("before startAt", "before the start", "needs an app", "applies only to a job with an app")

func (f *form) refuseJobField(field string, refused *jobs.FieldError) {
	input := f.inputFor(field)
	if ambiguous, ok := errors.AsType[*cron.AmbiguousError](refused); ok {
		f.Refuse(input, ambiguous.Meanings()+". Choose a cron dialect, or name the weekdays, as in MON")
		f.Refuse(strings.TrimSuffix(input, "when")+"dialect", "choose Spring or Quartz")
		return
	}
	f.Refuse(input, formWords.Replace(refused.Problem))
}
