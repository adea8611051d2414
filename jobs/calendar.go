package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/timeutil"
	"github.com/punctual/punctual/timeutil/cron"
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

const (
	calendarNamespace = reservedPrefix + "calendars"
	maxCalendarRules  = 50 // of Hours and of Cron, since each is tried in turn
)

// PutCalendar stores a calendar, and replans the triggers that use it.
func (s *Scheduler) PutCalendar(ctx context.Context, calendar Calendar) error {
	calendar.Name = strings.TrimSpace(calendar.Name)
	exclusions, fault := calendar.parse()
	if fault != nil {
		return fault
	}
	value, err := json.Marshal(calendar)
	if err != nil {
		return err
	}
	return s.editCatalog(ctx, func(l *ledger) error {
		users := l.lock(jobIDs(l.tx.FindJobs(storage.JobFilter{Ref: calendarRef(calendar.Name)})))
		l.tx.PutRecord(&storage.Record{Namespace: calendarNamespace, Key: calendar.Name, Value: value}, nil, l.now)
		for _, j := range users {
			j.edit()
			for i := range j.plans {
				if p := &j.plans[i]; p.Calendar == calendar.Name {
					p.exclusions = exclusions
					p.replan(&j.cursors[i], l.now, j.Latest)
				}
			}
			l.keepAlive()
		}
		return nil
	})
}

// Calendars lists the calendars by name.
func (s *Scheduler) Calendars(ctx context.Context) ([]Calendar, error) {
	return read(ctx, s, func(r storage.Reader) ([]Calendar, error) { return readCalendars(r, "") })
}

// DeleteCalendar fails with [ErrConflict] while a job uses the calendar.
func (s *Scheduler) DeleteCalendar(ctx context.Context, name string) error {
	name = lookup(name)
	return s.editCatalog(ctx, func(l *ledger) error {
		if name == "" || len(l.tx.Records(storage.RecordFilter{Namespace: calendarNamespace, Key: name, Now: l.now})) == 0 {
			return refuse(ErrNotFound, "there is no calendar %q", name)
		}
		if users := l.tx.FindJobs(storage.JobFilter{Ref: calendarRef(name), Limit: 1}); len(users) > 0 {
			return refuse(ErrConflict, "calendar %q is used by job %q", name, users[0].Name)
		}
		l.tx.DeleteRecord(calendarNamespace, name)
		return nil
	})
}

// readCalendars reads all of them if name is empty.
func readCalendars(r storage.Reader, name string) ([]Calendar, error) {
	records := r.Records(storage.RecordFilter{Namespace: calendarNamespace, Key: name})
	calendars := make([]Calendar, len(records))
	for i, record := range records {
		if err := json.Unmarshal(record.Value, &calendars[i]); err != nil {
			return nil, fmt.Errorf("stored calendar %q: %w", record.Key, err)
		}
	}
	return calendars, nil
}

// An almanac reads and parses each calendar once.
type almanac struct {
	reader storage.Reader
	parsed map[string][]timeutil.Calendar
}

// attach gives a plan the exclusions of the calendar that it names.
func (a *almanac) attach(p *plan) (fault *FieldError) {
	var known bool
	if p.exclusions, known = a.parsed[p.Calendar]; known || p.Calendar == "" {
		return nil
	}
	calendars, err := readCalendars(a.reader, p.Calendar)
	if err != nil {
		return invalid("calendar", "%w", err)
	}
	if len(calendars) == 0 {
		return invalid("calendar", "there is no calendar %q", p.Calendar)
	}
	if p.exclusions, fault = calendars[0].parse(); fault == nil {
		if a.parsed == nil {
			a.parsed = map[string][]timeutil.Calendar{}
		}
		a.parsed[p.Calendar] = p.exclusions
	}
	return fault
}

func (c *Calendar) parse() (exclusions []timeutil.Calendar, fault *FieldError) {
	fault = cmp.Or(
		checkName("name", c.Name),
		checkCount("dates", len(c.Dates), MaxExclusions),
		checkCount("weekdays", len(c.Weekdays), MaxExclusions),
		checkCount("monthDays", len(c.MonthDays), 31),
		checkCount("hours", len(c.Hours), maxCalendarRules),
		checkCount("cron", len(c.Cron), maxCalendarRules),
	)
	if fault != nil {
		return nil, fault
	}
	into := func(field string) func(timeutil.Calendar, error) {
		return func(exclusion timeutil.Calendar, err error) {
			if exclusions = append(exclusions, exclusion); err != nil && fault == nil {
				fault = invalid(field, "%w", err)
			}
		}
	}
	dates, yearly, dateFault := parseDates(c.Dates)
	weekdays, weekdayFault := parseWeekdays(c.Weekdays)
	fault = cmp.Or(dateFault, weekdayFault)
	if len(dates) > 0 {
		into("dates")(timeutil.ExcludeDates(dates...))
	}
	if len(yearly) > 0 {
		into("dates")(timeutil.ExcludeYearly(yearly...))
	}
	if len(weekdays) > 0 {
		into("weekdays")(timeutil.ExcludeWeekdays(weekdays...))
	}
	if len(c.MonthDays) > 0 {
		into("monthDays")(excludeMonthDays(c.MonthDays))
	}
	for i, hours := range c.Hours {
		into(fmt.Sprintf("hours[%d]", i))(excludeHours(hours))
	}
	for i, expr := range c.Cron {
		into(fmt.Sprintf("cron[%d]", i))(cron.Exclude(expr))
	}
	return exclusions, fault
}

func parseDates(texts []string) (dates []timeutil.Date, yearly []timeutil.MonthDay, fault *FieldError) {
	for i, text := range texts {
		if date, err := timeutil.ParseDate(text); err == nil {
			dates = append(dates, date)
		} else if date, err := timeutil.ParseMonthDay(text); err == nil {
			yearly = append(yearly, date)
		} else {
			return nil, nil, invalid(fmt.Sprintf("dates[%d]", i), "%.40q is not a real date as YYYY-MM-DD or MM-DD", text)
		}
	}
	return dates, yearly, nil
}

func parseWeekdays(texts []string) (days []time.Weekday, fault *FieldError) {
	week := []time.Weekday{time.Sunday, time.Monday, time.Tuesday, time.Wednesday, time.Thursday, time.Friday, time.Saturday}
	for i, text := range texts {
		word := keyword(text)
		day := slices.IndexFunc(week, func(d time.Weekday) bool { return len(word) >= 3 && strings.HasPrefix(keyword(d.String()), word) })
		if day < 0 {
			return nil, invalid(fmt.Sprintf("weekdays[%d]", i), "%.40q is not a day such as saturday or sat", text)
		}
		days = append(days, week[day])
	}
	return days, nil
}

func excludeMonthDays(days []int) (timeutil.Calendar, error) {
	for _, day := range days {
		if day < 1 || day > 31 {
			return nil, fmt.Errorf("%d is not a day from 1 to 31", day)
		}
	}
	return cron.Exclude("* * " + strings.Join(mapped(days, func(day int) string { return fmt.Sprint(day) }), ",") + " * *")
}

func excludeHours(text string) (timeutil.Calendar, error) {
	first, second, _ := strings.Cut(text, "-")
	from, fromErr := timeutil.ParseTimeOfDay(first)
	to, toErr := timeutil.ParseTimeOfDay(second)
	if fromErr != nil || toErr != nil {
		return nil, fmt.Errorf("%.40q is not a range such as 22:00-06:00", text)
	}
	return timeutil.ExcludeDailyRange(from, to)
}
