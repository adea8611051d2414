package console

import (
	"cmp"
	"net/http"
	"time"
)

const (
	sessionCookie = "punctual_session"
	noticeCookie  = "punctual_notice"
	zoneCookie    = "punctual_zone" // the browser's zone, set by console.js
	utcCookie     = "punctual_utc"  // set when the user prefers UTC to that

	removeCookie = -time.Second // as a cookie's life
)

func (q *request) cookie(name string) string {
	cookie, err := q.r.Cookie(name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (q *request) setCookie(name, value string, life time.Duration) {
	http.SetCookie(q.w, &http.Cookie{
		Name:     name,
		Value:    value,
		Path:     cmp.Or(q.prefix, "/"),
		MaxAge:   int(life.Seconds()),
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
		Secure:   q.r.TLS != nil || q.r.Header.Get("X-Forwarded-Proto") == "https",
	})
}

func (q *request) browserZone() *time.Location {
	zone, err := time.LoadLocation(q.cookie(zoneCookie))
	if err != nil || zone == time.Local {
		return time.UTC
	}
	return zone
}

// zone is the zone that pages show times in.
func (q *request) zone() *time.Location {
	if q.cookie(utcCookie) != "" {
		return time.UTC
	}
	return q.browserZone()
}

func submitZone(q *request) error {
	life := 365 * 24 * time.Hour
	if q.cookie(utcCookie) != "" {
		life = removeCookie
	}
	q.setCookie(utcCookie, "1", life)
	return q.finish(nil, q.back(), "")
}
