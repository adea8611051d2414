package catalog

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/punctual/punctual/jobs/internal/book"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/trigger"
	"github.com/punctual/punctual/jobs/model"
	"github.com/punctual/punctual/timeutil"
)

// PutCalendar stores a calendar, and replans the triggers that use it.
func PutCalendar(ctx context.Context, b *book.Book, calendar model.Calendar) error {
	c, fault := checkCalendar(calendar)
	if fault != nil {
		return fault
	}
	return update(ctx, b, func(e *edit) error {
		e.Jobs.Lock(c.userIDs(e.Tx))
		c.store(e.Ledger)
		return nil
	})
}

// A checkedCalendar is about to be stored.
type checkedCalendar struct {
	name       string
	value      []byte
	exclusions []timeutil.Calendar
}

func checkCalendar(calendar model.Calendar) (checkedCalendar, *check.FieldError) {
	calendar.Name = strings.TrimSpace(calendar.Name)
	exclusions, fault := trigger.ParseCalendar(calendar)
	value, _ := json.Marshal(calendar) // text and numbers cannot fail
	return checkedCalendar{calendar.Name, value, exclusions}, fault
}

// userIDs finds the jobs that have a trigger with this calendar.
func (c checkedCalendar) userIDs(r storage.Reader) []int64 {
	return storage.JobIDs(r.FindJobs(storage.JobFilter{Ref: CalendarRef(c.name)}))
}

// store writes the calendar, and replans the locked jobs that use it. Lock those jobs first.
// A job that is locked later is parsed with the new calendar and cached, though the
// transaction may still roll back.
func (c checkedCalendar) store(l *ledger.Ledger) {
	l.Tx.PutRecord(&storage.Record{Namespace: ledger.CalendarNamespace, Key: c.name, Value: c.value}, nil, l.Now)
	l.Jobs.Calendars.Forget(c.name)
	for _, j := range l.Jobs.All {
		for i := range j.Plans {
			if j.Plans[i].Calendar == c.name {
				j.Edit()
				j.Plans[i].Exclusions = c.exclusions
				j.Plans[i].Replan(&j.Cursors[i], l.Now, j.Latest)
			}
		}
		l.KeepAlive()
	}
}

// DeleteCalendar fails with ErrConflict while a job uses the calendar.
func DeleteCalendar(ctx context.Context, b *book.Book, name string) error {
	name = check.Lookup(name)
	return update(ctx, b, func(e *edit) error {
		if name == "" || len(e.Tx.Records(storage.RecordFilter{Namespace: ledger.CalendarNamespace, Key: name, Now: e.Now})) == 0 {
			return check.Refuse(check.ErrNotFound, "there is no calendar %q", name)
		}
		if users := e.Tx.FindJobs(storage.JobFilter{Ref: CalendarRef(name), Limit: 1}); len(users) > 0 {
			return check.Refuse(check.ErrConflict, "calendar %q is used by job %q", name, users[0].Name)
		}
		e.Tx.DeleteRecord(ledger.CalendarNamespace, name)
		return nil
	})
}
