package pages

import (
	"errors"
	"net/url"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/web"
)

var loginRoutes = []route{
	{"GET /login", web.Anyone, loginPage},
	{"POST /login", web.Anyone, submitLogin},
	{"POST /logout", account.Viewer, submitLogout},
	{"GET /account", account.Viewer, accountPage},
	{"POST /account", account.Viewer, submitPassword},
}

func loginPage(q *request) error {
	if _, err := q.SessionUser(); err == nil {
		return q.finish(nil, q.ownPage(q.R.Form.Get("next")), "")
	}
	return q.show("login", newForm(q.R.Form))
}

func submitLogin(q *request) error {
	f := newForm(q.R.PostForm)
	err := q.StartSession(f.Get("name"), f.Get("password"))
	if err != nil && !q.byScript() {
		return q.showAgain("login", f, f, err)
	}
	return q.finish(err, q.ownPage(f.Get("next")), "")
}

func submitLogout(q *request) error { return q.finish(q.EndSession(), q.url("login"), "") }

func accountPage(q *request) error { return q.show("account", newForm(url.Values{})) }

func submitPassword(q *request) error {
	f := newForm(q.R.PostForm)
	var err error = &jobs.FieldError{Field: "again", Problem: "differs from the new password"}
	if f.Get("again") == f.Get("password") {
		err = q.ChangeOwnPassword(q.Ctx, f.Get("current"), f.Get("password"))
	}
	if errors.Is(err, account.ErrWrongPassword) {
		err = &jobs.FieldError{Field: "current", Problem: "this is not your password"}
	}
	if err != nil {
		return q.showAgain("account", f, f, err)
	}
	return q.finish(q.StartSession(q.User.Name, f.Get("password")), q.url("account"), "Changed your password, and signed you out everywhere else.")
}
