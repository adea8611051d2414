package pages

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/punctual/punctual/jobs"
)

// previewTimes is how many of a trigger's times the form shows.
const previewTimes = 5

// checkTrigger reads one trigger of a form, and says what it would do in the
// stored job. What is wrong with it goes to the form.
func (q *request) checkTrigger(f *form, prefix string, stored jobs.Job) (jobs.Preview, error) {
	trigger := q.triggerIn(f, prefix, stored)
	if f.problemOf(prefix) != "" {
		return jobs.Preview{}, nil
	}
	preview, err := q.PreviewIn(q.Ctx, stored.Name, trigger, previewTimes)
	if refused, ok := errors.AsType[*jobs.FieldError](err); ok {
		f.refuseField(prefix+refused.Field, refused, f.zone(prefix+"zone"))
		return preview, nil
	}
	// The scheduler would run a time that has passed at once, which nobody who types a date expects.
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

// findOtherProblems marks all that is wrong with a refused form. The scheduler names
// only a job's first fault, so this repeats a dry run, each time without the inputs
// that have been refused so far.
func (q *request) findOtherProblems(f *form, stored jobs.Job) {
	const enough = 20
	for range enough {
		rest := newForm(maps.Clone(f.Values))
		maps.DeleteFunc(rest.Values, func(name string, _ []string) bool {
			return f.Problems[name] != "" || strings.HasPrefix(name, "triggers[")
		})
		for _, required := range requiredInputs {
			if !rest.Has(required) || rest.Text(required) == "" {
				rest.Set(required, "…") // any value will do, so that the check goes on to the other fields
			}
		}
		found := len(f.Problems)
		f.refuseAll(q.putJob(q.jobIn(rest, stored), jobs.PutOptions{DryRun: true}), q.zone())
		if len(f.Problems) == found {
			return
		}
	}
}
