package pages

import (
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
)

var calendarEditorRoutes = []route{
	{"GET /new-calendar", account.Operator, newCalendarPage},
	{"POST /new-calendar", account.Operator, submitCalendar},
	{"GET /calendars/{name}/edit", account.Operator, editCalendarPage},
	{"POST /calendars/{name}/edit", account.Operator, submitCalendar},
}

// icsPatience bounds the work on a file, whose rules may be slow to follow.
const icsPatience = 5 * time.Second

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
	return newForm(url.Values{
		"dates":     {strings.Join(calendar.Dates, "\n")},
		"weekdays":  weekdaysOf(calendar),
		"monthDays": {joinNumbers(calendar.MonthDays)},
		"hours":     {strings.Join(calendar.Hours, ", ")},
		"cron":      {strings.Join(calendar.Cron, "\n")},
	})
}

// calendar reads the form, and adds the dates that a file gave.
func (f *form) calendar(name, fromFile string) (jobs.Calendar, error) {
	calendar := jobs.Calendar{Name: name, Cron: f.lines("cron")}
	var err error
	if calendar.Dates, err = holidays.Pasted(f.area("dates") + "\n" + fromFile); err != nil {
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
	return q.show("calendar_editor", calendarEditor{Form: newForm(url.Values{})})
}

func editCalendarPage(q *request) error {
	calendar, err := q.Calendar(q.Ctx, q.Name())
	if err != nil {
		return err
	}
	return q.show("calendar_editor", calendarEditor{Name: calendar.Name, Form: formOfCalendar(calendar).editing()})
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
	if f.Has("read") {
		f.Set("dates", strings.TrimSpace(f.area("dates")+"\n"+fromFile))
		editor.Read = strings.Count(fromFile, "\n") + 1
		return q.show("calendar_editor", editor)
	}
	name, err := q.saveCalendar(f, fromFile)
	if err != nil {
		return q.showAgain("calendar_editor", editor, f, err)
	}
	return q.finish(nil, q.url("calendars", name), fmt.Sprintf("Saved %s.", name))
}

func (q *request) saveCalendar(f *form, fromFile string) (name string, err error) {
	put := func(name string, store func(context.Context, jobs.Calendar) error) error {
		calendar, err := f.calendar(name, fromFile)
		if err != nil {
			return err
		}
		return store(q.Ctx, calendar)
	}
	if q.Name() == "" {
		return f.Text("name"), put(f.Text("name"), q.CreateCalendar)
	}
	load := func() (*form, error) {
		stored, err := q.Calendar(q.Ctx, q.Name())
		return formOfCalendar(stored), err
	}
	return q.Name(), q.saveEdit(f, load, func() error { return put(q.Name(), q.PutCalendar) })
}
