package ops

import (
	"context"
	"reflect"
	"slices"

	"github.com/punctual/punctual/jobs"
)

func prunes(options jobs.PutOptions) bool {
	return len(options.Prune.Apps) > 0 || options.Prune.Group != ""
}

// confineOptions keeps a user who has only some apps from pruning the jobs of
// others, and from changing a calendar, which all apps share.
func (a Actor) confineOptions(ctx context.Context, options jobs.PutOptions) (jobs.PutOptions, error) {
	if prunes(options) {
		options.Prune.Apps = a.within(options.Prune.Apps)
		if len(options.Prune.Apps) == 0 {
			return options, &jobs.FieldError{Field: "app", Problem: "must be one of your apps"}
		}
	}
	if len(options.Calendars) == 0 {
		return options, nil
	}
	stored, err := a.scheduler.Calendars(ctx)
	if err != nil {
		return options, err
	}
	// An export holds the calendars of its jobs, and must apply again as it is.
	for _, given := range options.Calendars {
		if !slices.ContainsFunc(stored, func(c jobs.Calendar) bool { return reflect.DeepEqual(c, given) }) {
			return options, a.mustSeeAll("a calendar")
		}
	}
	options.Calendars = nil
	return options, nil
}
