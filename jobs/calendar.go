package jobs

import (
	"context"

	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/trigger"
)

// Calendar names times at which triggers do not fire. Each trigger reads it in
// its own zone. An excluded time is left out, not moved, and gets no record;
// only a fixed delay waits until the exclusion is over.
type Calendar struct {
	Name      string   `json:"name,omitempty"`
	Dates     []string `json:"dates,omitempty"`     // "2027-03-26", or "12-25" for every year
	Weekdays  []string `json:"weekdays,omitempty"`  // "saturday" or "sat"
	MonthDays []int    `json:"monthDays,omitempty"` // 1 to 31
	Hours     []string `json:"hours,omitempty"`     // "22:00-06:00": every day, from the first time until before the second
	Cron      []string `json:"cron,omitempty"`      // as for [cron.Exclude]
}

// PutCalendar stores a calendar, and replans the triggers that use it.
func (s *Scheduler) PutCalendar(ctx context.Context, calendar Calendar) error {
	return s.book.PutCalendar(ctx, trigger.Calendar(calendar))
}

// Calendars lists the calendars by name.
func (s *Scheduler) Calendars(ctx context.Context) ([]Calendar, error) {
	return read(ctx, s, func(r storage.Reader) ([]Calendar, error) {
		stored, err := ledger.ReadCalendars(r, "")
		return each.Map(stored, func(c trigger.Calendar) Calendar { return Calendar(c) }), err
	})
}

// DeleteCalendar fails with [ErrConflict] while a job uses the calendar.
func (s *Scheduler) DeleteCalendar(ctx context.Context, name string) error {
	return s.book.DeleteCalendar(ctx, name)
}
