package pages

import (
	"time"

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
	zone, err := time.LoadLocation(q.Cookie(zoneCookie))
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
