package jobs

import (
	"context"

	"github.com/punctual/punctual/jobs/internal/catalog"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// PutCalendar stores a calendar, and replans the triggers that use it.
func (s *Scheduler) PutCalendar(ctx context.Context, calendar Calendar) error {
	return catalog.PutCalendar(ctx, s.book(), calendar)
}

// Calendars lists the calendars by name.
func (s *Scheduler) Calendars(ctx context.Context) ([]Calendar, error) {
	return read(ctx, s, func(r storage.Reader) ([]Calendar, error) {
		return ledger.ReadCalendars(r, "")
	})
}

// DeleteCalendar fails with [ErrConflict] while a job uses the calendar.
func (s *Scheduler) DeleteCalendar(ctx context.Context, name string) error {
	return catalog.DeleteCalendar(ctx, s.book(), name)
}
