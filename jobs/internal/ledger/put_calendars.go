package ledger

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/trigger"
)

// AddCalendar takes one more calendar to store with the jobs.
func (p *Put) AddCalendar(calendar trigger.Calendar) {
	edit, fault := newCalendarEdit(calendar)
	if fault == nil && slices.ContainsFunc(p.calendars, func(other calendarEdit) bool { return other.name == edit.name }) {
		fault = check.Invalid("name", "is given twice")
	}
	if fault != nil {
		fault.Field = fmt.Sprintf("calendars[%d].%s", len(p.calendars), fault.Field)
		p.Fail("", fault)
	}
	p.calendars = append(p.calendars, edit)
}

// compareCalendars says what becomes of each calendar, and which jobs use those that change.
func (p *Put) compareCalendars(l *Ledger) (changes []Change, userIDs []int64) {
	for _, edit := range p.calendars {
		change := Change{Calendar: edit.name, Action: unchanged}
		switch old := l.Tx.Records(storage.RecordFilter{Namespace: calendarNamespace, Key: edit.name}); {
		case len(old) == 0:
			change.Action = created
		case !bytes.Equal(old[0].Value, edit.value):
			change.Action = updated
			userIDs = append(userIDs, edit.userIDs(l)...)
		}
		changes = append(changes, change)
	}
	return changes, userIDs
}
