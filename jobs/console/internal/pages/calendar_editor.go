package pages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/punctual/punctual/internal/human"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/holidays"
	"github.com/punctual/punctual/jobs/console/internal/merge"
)

var calendarEditorRoutes = []route{
	{"GET /new-calendar", account.Operator, newCalendarPage},
	{"POST /new-calendar", account.Operator, submitCalendar},
	{"GET /calendars/{name}/edit", account.Operator, editCalendarPage},
	{"POST /calendars/{name}/edit", account.Operator, submitCalendar},
}

// icsPatience bounds the work on one file. Each event that repeats takes a moment, and a file can hold thousands.
const icsPatience = 3 * time.Second

var week = []string{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"}

type calendarEditor struct {
	Name string // empty if it is new
	Form *form
	Read int // how many lines a file has just added to the dates
}

func (calendarEditor) Week() []string  { return week }
func (calendarEditor) YearsAhead() int { return holidays.YearsAhead }

// weekdaysOf spells a calendar's weekdays out, in their order.
func weekdaysOf(calendar jobs.Calendar) []string {
	return slices.DeleteFunc(slices.Clone(week), func(day string) bool {
		return !slices.ContainsFunc(calendar.Weekdays, func(stored string) bool {
			return strings.HasPrefix(strings.ToLower(day), strings.ToLower(strings.TrimSpace(stored)))
		})
	})
}

func formOfCalendar(calendar jobs.Calendar) *form {
	f := newForm(url.Values{
		"dates":     {strings.Join(calendar.Dates, "\n")},
		"weekdays":  weekdaysOf(calendar),
		"monthDays": {joinNumbers(calendar.MonthDays)},
		"hours":     {strings.Join(calendar.Hours, ", ")},
		"cron":      {strings.Join(calendar.Cron, "\n")},
	})
	f.rules.Sets = map[string]merge.Set{"dates": {Read: holidays.Pasted}, "weekdays": {}}
	return f
}

// calendar reads the calendar in a form.
func (f *form) calendar(name string) (jobs.Calendar, error) {
	calendar := jobs.Calendar{Name: name, Cron: f.lines("cron")}
	var err error
	if calendar.Dates, err = holidays.Pasted(f.area("dates")); err != nil {
		f.Refuse("dates", err.Error())
	}
	for _, day := range f.All("weekdays") {
		calendar.Weekdays = append(calendar.Weekdays, strings.ToLower(day))
	}
	for _, hours := range f.items("hours") {
		calendar.Hours = append(calendar.Hours, human.ASCII(hours))
	}
	for _, text := range strings.Fields(human.ASCII(strings.Join(f.items("monthDays"), " "))) {
		day, err := strconv.Atoi(text)
		if err != nil {
			f.Refuse("monthDays", fmt.Sprintf("%.40q is not a day from 1 to 31", text))
		}
		calendar.MonthDays = append(calendar.MonthDays, day)
	}
	return calendar, f.Err()
}

// uploadedDates returns the dates of the form's file as text, or "" if none was chosen.
func (q *request) uploadedDates() (string, error) {
	file, _, err := q.R.FormFile("file")
	if errors.Is(err, http.ErrMissingFile) || errors.Is(err, http.ErrNotMultipart) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	defer file.Close()
	ctx, cancel := context.WithTimeout(q.Ctx, icsPatience)
	defer cancel()
	dates, err := holidays.ICS(ctx, file, q.Now().In(q.zone()))
	if err != nil {
		return "", &jobs.FieldError{Field: "file", Problem: err.Error()}
	}
	return dates, nil
}

func newCalendarPage(q *request) error {
	if err := q.MayChangeCalendars(); err != nil {
		return err
	}
	return q.show("calendar_editor", calendarEditor{Form: q.orDraft(newForm(url.Values{}))})
}

func (q *request) storedCalendar() (*form, error) {
	calendar, err := q.Calendar(q.Ctx, q.Name())
	return formOfCalendar(calendar), err
}

func editCalendarPage(q *request) error {
	stored, err := q.storedCalendar()
	if err := cmp.Or(q.MayChangeCalendars(), err); err != nil {
		return err
	}
	return q.show("calendar_editor", calendarEditor{Name: q.Name(), Form: q.orDraft(stored.editing())})
}

func submitCalendar(q *request) error {
	f := newForm(q.R.PostForm)
	editor := calendarEditor{Name: q.Name(), Form: f}
	fromFile, err := q.uploadedDates()
	if err == nil && f.Has("read") && fromFile == "" {
		err = &jobs.FieldError{Field: "file", Problem: "choose a file first"}
	}
	if err != nil {
		f.Set("file", "") // so that the problem is shown beside it
		return q.showAgain("calendar_editor", editor, f, err)
	}
	if fromFile != "" {
		f.Set("dates", strings.TrimSpace(f.area("dates")+"\n"+fromFile))
		editor.Read = strings.Count(fromFile, "\n") + 1
	}
	if f.Has("read") {
		return q.show("calendar_editor", editor)
	}
	name := cmp.Or(q.Name(), f.Text("name"))
	if err := q.saveCalendar(name, f); err != nil {
		return q.showAgain("calendar_editor", editor, f, err)
	}
	return q.finish(nil, q.url("calendars", name), fmt.Sprintf("Saved %s.", name))
}

func (q *request) saveCalendar(name string, f *form) error {
	// Dates that cannot be read cannot be merged either, so they are refused first.
	calendar, err := f.calendar(name)
	if err := cmp.Or(q.MayChangeCalendars(), err); err != nil {
		return err
	}
	if q.Name() == "" {
		return q.CreateCalendar(q.Ctx, calendar)
	}
	return q.saveEdit(f, q.storedCalendar, func() error {
		merged, err := f.calendar(name)
		if err != nil {
			return err
		}
		return q.PutCalendar(q.Ctx, merged)
	})
}
