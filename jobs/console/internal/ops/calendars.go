package ops

import (
	"context"
	"errors"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/trigger"
)

// Calendars lists the calendars, which every user may read.
func (a Actor) Calendars(ctx context.Context) ([]jobs.Calendar, error) {
	return a.scheduler.Calendars(ctx)
}

// MayChangeCalendars refuses a user with chosen apps, since all apps share the calendars.
func (a Actor) MayChangeCalendars() error { return a.mustSeeAll("a calendar") }

func (a Actor) PutCalendar(ctx context.Context, calendar jobs.Calendar) error {
	return a.changeShared(ctx, "a calendar", calendar.Name, "saved calendar", func(ctx context.Context, _ string) error {
		return a.scheduler.PutCalendar(ctx, calendar)
	})
}

func (a Actor) DeleteCalendar(ctx context.Context, name string) error {
	return a.changeShared(ctx, "a calendar", name, "deleted calendar", a.scheduler.DeleteCalendar)
}

func (a Actor) Calendar(ctx context.Context, name string) (jobs.Calendar, error) {
	all, err := a.Calendars(ctx)
	if err != nil {
		return jobs.Calendar{}, err
	}
	for _, calendar := range all {
		if calendar.Name == name {
			return calendar, nil
		}
	}
	return jobs.Calendar{}, notFound("there is no calendar %.200q", name)
}

// CreateCalendar is PutCalendar, but does not replace one.
func (a Actor) CreateCalendar(ctx context.Context, calendar jobs.Calendar) error {
	return a.Exclusively(ctx, "new calendar", func(ctx context.Context) error {
		_, err := a.Calendar(ctx, calendar.Name)
		if err == nil {
			return &jobs.FieldError{Field: "name", Problem: "there is already a calendar of this name"}
		}
		if !errors.Is(err, jobs.ErrNotFound) {
			return err
		}
		return a.PutCalendar(ctx, calendar)
	})
}

// LeftOut returns a function that says whether a calendar leaves out the whole
// of a day, which is given by its midnight in UTC.
func LeftOut(calendar jobs.Calendar) func(day time.Time) bool {
	exclusions, _ := trigger.ParseCalendar(calendar) // it was checked when it was stored
	return func(day time.Time) bool {
		// Rules may cover a day between them, so go round until none moves the time on.
		at, end := day, day.AddDate(0, 0, 1)
		for range maxStretches {
			before := at
			for _, exclusion := range exclusions {
				if at = exclusion.NextIncluded(at); at.IsZero() || !at.Before(end) {
					return true
				}
			}
			if at.Equal(before) {
				break
			}
		}
		return false
	}
}

// maxStretches is how many excluded stretches of one day LeftOut steps over before it gives
// up. No calendar that a person writes has more.
const maxStretches = 50
