package api

import (
	"cmp"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
)

var calendarRoutes = []route{
	{"GET /calendars", account.Viewer, listCalendars},
	{"PUT /calendars/{name}", account.Operator, putCalendar},
	{"DELETE /calendars/{name}", account.Operator, deleteCalendar},
}

func listCalendars(q *request) (any, error) {
	calendars, err := q.Calendars(q.Ctx)
	return listOf("calendars", calendars), err
}

func putCalendar(q *request) (any, error) {
	var calendar jobs.Calendar
	if err := cmp.Or(q.readJSON(&calendar), q.nameFromPath(&calendar.Name)); err != nil {
		return nil, err
	}
	return nil, q.PutCalendar(q.Ctx, calendar)
}

func deleteCalendar(q *request) (any, error) { return nil, q.DeleteCalendar(q.Ctx, q.Name()) }
