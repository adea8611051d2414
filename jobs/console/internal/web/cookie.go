package web

import (
	"cmp"
	"net/http"
	"time"
)

// RemoveCookie is the life of a cookie that is to go.
const RemoveCookie = -time.Second

func (q *Request) Cookie(name string) string {
	cookie, err := q.R.Cookie(name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (q *Request) SetCookie(name, value string, life time.Duration) {
	http.SetCookie(q.W, &http.Cookie{
		Name:     name,
		Value:    value,
		Path:     cmp.Or(q.Prefix, "/"),
		MaxAge:   int(life.Seconds()),
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
		Secure:   q.R.TLS != nil || q.R.Header.Get("X-Forwarded-Proto") == "https",
	})
}
