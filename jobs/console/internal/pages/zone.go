package pages

import (
	"cmp"
	"time"

	"github.com/punctual/punctual/internal/human"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/web"
)

var zoneRoutes = []route{
	{"POST /zone", account.Viewer, submitZone},
}

const (
	zoneCookie = "punctual_zone" // the browser's zone, set by console.js
	utcCookie  = "punctual_utc"  // set when the user prefers UTC to that
)

func (q *request) browserZone() *time.Location {
	zone, err := human.Zone(q.Cookie(zoneCookie))
	if err != nil || zone == time.Local {
		return time.UTC
	}
	return zone
}

// zone is the zone that pages show times in.
func (q *request) zone() *time.Location {
	if q.Cookie(utcCookie) != "" {
		return time.UTC
	}
	return q.browserZone()
}

func submitZone(q *request) error {
	life := 365 * 24 * time.Hour
	if q.Cookie(utcCookie) != "" {
		life = web.RemoveCookie
	}
	q.SetCookie(utcCookie, "1", life)
	return q.finish(nil, q.back(), "")
}

// today is the present time in the zone that a form's dates are typed in. That is
// the page's zone, unless the form names another. Filters always carry the name, so
// that a link to the page selects the same for a colleague elsewhere.
func (q *request) today(f *form) time.Time {
	if f.Text("zone") == "" {
		f.Set("zone", q.zone().String())
	}
	return q.Now().In(f.zone("zone"))
}

// zone reads an input that names a zone. It gives UTC if that is blank or refused.
func (f *form) zone(input string) *time.Location {
	zone, err := human.Zone(cmp.Or(f.Text(input), "UTC"))
	if err != nil {
		f.Refuse(input, err.Error())
		return time.UTC
	}
	return zone
}
