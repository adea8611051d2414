package pages

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/ops"
	"github.com/punctual/punctual/timeutil"
)

var calendarRoutes = []route{
	{"GET /calendars", account.Viewer, calendarsPage},
	{"GET /calendars/{name}", account.Viewer, calendarPage},
	{"POST /calendars/{name}/delete", account.Operator, submitDeleteCalendar},
}

// shownCalendar is a calendar with what the pages say of it.
type shownCalendar struct {
	jobs.Calendar
	Last   string // its last date that has a year, if any
	RunOut bool   // that date has passed, so it may need the next year's
}

func (q *request) showCalendar(calendar jobs.Calendar) shownCalendar {
	shown := shownCalendar{Calendar: calendar}
	for _, text := range calendar.Dates {
		if date, err := timeutil.ParseDate(text); err == nil {
			shown.Last = max(shown.Last, fmt.Sprintf("%04d-%02d-%02d", date.Year, date.Month, date.Day))
		}
	}
	shown.RunOut = shown.Last != "" && shown.Last < q.Now().In(q.zone()).Format(time.DateOnly)
	return shown
}

// Summary says in a few words what it leaves out.
func (c shownCalendar) Summary() string {
	var parts []string
	if len(c.Dates) > 0 {
		parts = append(parts, plural(len(c.Dates), "date"))
	}
	for _, day := range weekdaysOf(c.Calendar) {
		parts = append(parts, day+"s")
	}
	if len(c.MonthDays) > 0 {
		parts = append(parts, "day "+joinNumbers(c.MonthDays)+" of each month")
	}
	for _, hours := range c.Hours {
		parts = append(parts, hours+" each day")
	}
	if len(c.Cron) > 0 {
		parts = append(parts, plural(len(c.Cron), "cron expression"))
	}
	return cmp.Or(strings.Join(parts, "; "), "nothing")
}

func calendarsPage(q *request) error {
	calendars, err := q.Calendars(q.Ctx)
	if err != nil {
		return err
	}
	list := make([]shownCalendar, len(calendars))
	for i, calendar := range calendars {
		list[i] = q.showCalendar(calendar)
	}
	return q.show("calendars", list)
}

type calendarDetail struct {
	shownCalendar
	Year, Before, After int
	Months              []month
	Days                int // that are left out in that year
	Users               jobs.JobPage
}

type month struct {
	Name    string
	Blanks  int // before its first day, in weeks that start on Monday
	Days    []day
	LeftOut []int
}

type day struct {
	Number         int
	LeftOut, Today bool
}

const firstYear, lastYear = 1970, 2200

func calendarPage(q *request) error {
	calendar, err := q.Calendar(q.Ctx, q.Name())
	if err != nil {
		return err
	}
	f, today := newForm(q.R.Form), q.Now().In(q.zone())
	year := min(max(cmp.Or(f.Natural("year"), today.Year()), firstYear), lastYear)
	if err := f.Err(); err != nil {
		return err
	}
	data := calendarDetail{shownCalendar: q.showCalendar(calendar), Year: year, Before: year - 1, After: year + 1}
	data.Months, data.Days = yearGrid(year, today, ops.LeftOut(calendar))
	if data.Users, err = q.ListJobs(q.Ctx, jobs.JobQuery{Calendar: calendar.Name, After: f.Get("after")}); err != nil {
		return err
	}
	return q.show("calendar", data)
}

func yearGrid(year int, today time.Time, isLeftOut func(time.Time) bool) (months []month, leftOut int) {
	for at := time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC); at.Year() == year; at = at.AddDate(0, 0, 1) {
		if at.Day() == 1 {
			months = append(months, month{Name: at.Month().String(), Blanks: (int(at.Weekday()) + 6) % 7})
		}
		m := &months[len(months)-1]
		d := day{Number: at.Day(), LeftOut: isLeftOut(at), Today: year == today.Year() && at.YearDay() == today.YearDay()}
		m.Days = append(m.Days, d)
		if d.LeftOut {
			m.LeftOut = append(m.LeftOut, d.Number)
			leftOut++
		}
	}
	return months, leftOut
}

// Spoken stands for the month's grid in a screen reader.
func (m month) Spoken() string { return "Left out: " + cmp.Or(joinNumbers(m.LeftOut), "no day") }

func joinNumbers(numbers []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ", ")
}

func submitDeleteCalendar(q *request) error {
	return q.finish(q.DeleteCalendar(q.Ctx, q.Name()), q.url("calendars"), fmt.Sprintf("Deleted %s.", q.Name()))
}
