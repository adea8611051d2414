package ledger

import (
	"encoding/json"
	"fmt"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/trigger"
	"github.com/punctual/punctual/jobs/model"
	"github.com/punctual/punctual/timeutil"
)

// CalendarNamespace holds the records that are calendars.
const CalendarNamespace = storage.SystemPrefix + "calendars"

// ReadCalendars reads the named calendar, or all of them if name is empty.
func ReadCalendars(r storage.Reader, name string) ([]model.Calendar, error) {
	records := r.Records(storage.RecordFilter{Namespace: CalendarNamespace, Key: name})
	calendars := make([]model.Calendar, len(records))
	for i, record := range records {
		if err := json.Unmarshal(record.Value, &calendars[i]); err != nil {
			return nil, fmt.Errorf("stored calendar %q: %w", record.Key, err)
		}
	}
	return calendars, nil
}

// Calendars is a cache of parsed calendars, for one transaction or one query.
type Calendars struct {
	reader storage.Reader
	parsed map[string][]timeutil.Calendar
}

// NewCalendars returns an empty cache that reads from r.
func NewCalendars(r storage.Reader) *Calendars {
	return &Calendars{reader: r, parsed: map[string][]timeutil.Calendar{}}
}

// Forget drops a calendar that has been changed from the cache.
func (c *Calendars) Forget(name string) { delete(c.parsed, name) }

// Attach gives a plan the exclusions of the calendar that it names.
func (c *Calendars) Attach(p *trigger.Plan) (fault *check.FieldError) {
	var known bool
	p.Exclusions, known = c.parsed[p.Calendar]
	if known || p.Calendar == "" {
		return nil
	}
	stored, err := ReadCalendars(c.reader, p.Calendar)
	if err != nil {
		return check.Invalid("calendar", "%w", err)
	}
	if len(stored) == 0 {
		return check.Invalid("calendar", "there is no calendar %q", p.Calendar)
	}
	if p.Exclusions, fault = trigger.ParseCalendar(stored[0]); fault == nil {
		c.parsed[p.Calendar] = p.Exclusions
	}
	return fault
}
