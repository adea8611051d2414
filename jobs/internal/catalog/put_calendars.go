package catalog

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// AddCalendar takes one more calendar to store with the jobs.
func (p *Put) AddCalendar(calendar model.Calendar) {
	checked, fault := checkCalendar(calendar)
	if fault == nil && slices.ContainsFunc(p.calendars, func(other checkedCalendar) bool { return other.name == checked.name }) {
		fault = check.Invalid("name", "is given twice")
	}
	if fault != nil {
		fault.Field = fmt.Sprintf("calendars[%d].%s", len(p.calendars), fault.Field)
		p.fail("", fault)
	}
	p.calendars = append(p.calendars, checked)
}

// compareCalendars says what becomes of each calendar, and which jobs use those that change.
func (p *Put) compareCalendars(e *edit) (changes []model.Change, userIDs []int64) {
	for _, checked := range p.calendars {
		change := model.Change{Calendar: checked.name, Action: model.Unchanged}
		switch old := e.Tx.Records(storage.RecordFilter{Namespace: ledger.CalendarNamespace, Key: checked.name}); {
		case len(old) == 0:
			change.Action = model.Created
		case !bytes.Equal(old[0].Value, checked.value):
			change.Action = model.Updated
			userIDs = append(userIDs, checked.userIDs(e.Tx)...)
		}
		changes = append(changes, change)
	}
	return changes, userIDs
}
