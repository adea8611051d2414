package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/trigger"
	"github.com/punctual/punctual/timeutil"
)

const calendarNamespace = storage.SystemPrefix + "calendars"

// PutCalendar stores a calendar, and replans the triggers that use it.
func (b *Book) PutCalendar(ctx context.Context, calendar trigger.Calendar) error {
	edit, fault := newCalendarEdit(calendar)
	if fault != nil {
		return fault
	}
	return b.editCatalog(ctx, func(l *Ledger) error {
		l.lock(edit.userIDs(l))
		edit.store(l)
		return nil
	})
}

// A calendarEdit is a calendar that has been checked, and is about to be stored.
type calendarEdit struct {
	name       string
	value      []byte
	exclusions []timeutil.Calendar
}

func newCalendarEdit(calendar trigger.Calendar) (calendarEdit, *check.FieldError) {
	calendar.Name = strings.TrimSpace(calendar.Name)
	exclusions, fault := calendar.Parse()
	value, _ := json.Marshal(calendar) // text and numbers cannot fail
	return calendarEdit{calendar.Name, value, exclusions}, fault
}

func (c calendarEdit) userIDs(l *Ledger) []int64 {
	return JobIDs(l.Tx.FindJobs(storage.JobFilter{Ref: CalendarRef(c.name)}))
}

// store needs the calendar's users locked first. Locked later, they would be
// cached with a calendar that may never be committed.
func (c calendarEdit) store(l *Ledger) {
	l.Tx.PutRecord(&storage.Record{Namespace: calendarNamespace, Key: c.name, Value: c.value}, nil, l.Now)
	delete(l.calendars.parsed, c.name)
	for _, j := range l.Entries {
		for i := range j.plans {
			if j.plans[i].Calendar == c.name {
				j.edit()
				j.plans[i].Exclusions = c.exclusions
				j.plans[i].Replan(&j.cursors[i], l.Now, j.Latest)
			}
		}
		l.keepAlive()
	}
}

// DeleteCalendar fails with ErrConflict while a job uses the calendar.
func (b *Book) DeleteCalendar(ctx context.Context, name string) error {
	name = check.Lookup(name)
	return b.editCatalog(ctx, func(l *Ledger) error {
		if name == "" || len(l.Tx.Records(storage.RecordFilter{Namespace: calendarNamespace, Key: name, Now: l.Now})) == 0 {
			return check.Refuse(check.ErrNotFound, "there is no calendar %q", name)
		}
		if users := l.Tx.FindJobs(storage.JobFilter{Ref: CalendarRef(name), Limit: 1}); len(users) > 0 {
			return check.Refuse(check.ErrConflict, "calendar %q is used by job %q", name, users[0].Name)
		}
		l.Tx.DeleteRecord(calendarNamespace, name)
		return nil
	})
}

// ReadCalendars reads all of them if name is empty.
func ReadCalendars(r storage.Reader, name string) ([]trigger.Calendar, error) {
	records := r.Records(storage.RecordFilter{Namespace: calendarNamespace, Key: name})
	calendars := make([]trigger.Calendar, len(records))
	for i, record := range records {
		if err := json.Unmarshal(record.Value, &calendars[i]); err != nil {
			return nil, fmt.Errorf("stored calendar %q: %w", record.Key, err)
		}
	}
	return calendars, nil
}

// calendars reads and parses each calendar once.
type calendars struct {
	reader storage.Reader
	parsed map[string][]timeutil.Calendar
}

// Attach gives a plan the exclusions of the calendar that it names.
func (a *calendars) Attach(p *trigger.Plan) (fault *check.FieldError) {
	var known bool
	p.Exclusions, known = a.parsed[p.Calendar]
	if known || p.Calendar == "" {
		return nil
	}
	calendars, err := ReadCalendars(a.reader, p.Calendar)
	if err != nil {
		return check.Invalid("calendar", "%w", err)
	}
	if len(calendars) == 0 {
		return check.Invalid("calendar", "there is no calendar %q", p.Calendar)
	}
	p.Exclusions, fault = calendars[0].Parse()
	if fault == nil {
		if a.parsed == nil {
			a.parsed = map[string][]timeutil.Calendar{}
		}
		a.parsed[p.Calendar] = p.Exclusions
	}
	return fault
}

// NewCalendars starts with none read.
func NewCalendars(r storage.Reader) *calendars { return &calendars{reader: r} }
