package web

import (
	"errors"
	"slices"
	"strings"

	"github.com/punctual/punctual/jobs/console/internal/account"
)

// Browsers share a host's cookies among its ports, so the consoles of one host
// share this cookie. It holds a token of each, the latest first.
const (
	sessionCookie = "punctual_session"
	maxSessions   = 8
)

func (q *Request) sessionTokens() (tokens []string) {
	for _, cookie := range q.R.CookiesNamed(sessionCookie) {
		tokens = append(tokens, strings.FieldsFunc(cookie.Value, func(r rune) bool { return r == '.' })...)
	}
	return tokens[:min(len(tokens), maxSessions)]
}

// SessionUser returns who is signed in to this console in the browser.
func (q *Request) SessionUser() (account.User, error) {
	for _, token := range q.sessionTokens() {
		if user, err := q.Session(q.Ctx, token); !errors.Is(err, account.ErrNoSession) {
			return user, err
		}
	}
	return account.User{}, account.ErrNoSession
}

// StartSession checks a password, and signs the browser in.
func (q *Request) StartSession(name, password string) error {
	token, err := q.SignIn(q.Ctx, name, password)
	if err != nil {
		return err
	}
	return q.replaceSession(token)
}

// EndSession signs the browser out of this console.
func (q *Request) EndSession() error { return q.replaceSession() }

// replaceSession ends the browser's sessions here, and keeps those of other consoles.
func (q *Request) replaceSession(tokens ...string) error {
	for _, token := range q.sessionTokens() {
		ours, err := q.SignOut(q.Ctx, token)
		if err != nil {
			return err
		}
		if !ours && !slices.Contains(tokens, token) {
			tokens = append(tokens, token)
		}
	}
	life := account.SessionLife
	if len(tokens) == 0 {
		life = RemoveCookie
	}
	q.SetCookie(sessionCookie, strings.Join(tokens, "."), life)
	return nil
}
