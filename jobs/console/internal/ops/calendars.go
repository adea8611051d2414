package ops

import (
	"context"

	"github.com/punctual/punctual/jobs"
)

// Calendars lists the calendars, which every user may read.
func (a Actor) Calendars(ctx context.Context) ([]jobs.Calendar, error) {
	return a.scheduler.Calendars(ctx)
}

func (a Actor) PutCalendar(ctx context.Context, calendar jobs.Calendar) error {
	return a.changeShared(ctx, "a calendar", calendar.Name, "saved calendar", func(ctx context.Context, _ string) error {
		return a.scheduler.PutCalendar(ctx, calendar)
	})
}

func (a Actor) DeleteCalendar(ctx context.Context, name string) error {
	return a.changeShared(ctx, "a calendar", name, "deleted calendar", a.scheduler.DeleteCalendar)
}
