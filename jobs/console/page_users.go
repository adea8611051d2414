package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
)

func loginPage(q *request) error { return q.show("login", newForm(q.r.Form)) }

func submitLogin(q *request) error {
	f := newForm(q.r.PostForm)
	if err := q.signIn(f.Get("name"), f.Get("password")); err != nil {
		if errors.Is(err, account.ErrWrongPassword) {
			// The name stays out of the log: passwords get typed there.
			q.logger.WarnContext(q.ctx, "console login refused", "address", q.address)
		}
		return q.showAgain("login", f, f, err)
	}
	q.user.Name = account.Canonical(f.Get("name"))
	q.record(q.ctx, "signed in", "", "")
	return q.finish(nil, q.ownPage(f.Get("next")), "")
}

func (q *request) signIn(name, password string) error {
	token, err := q.accounts.SignIn(q.ctx, name, password, q.address)
	if err == nil {
		q.setCookie(sessionCookie, token, account.SessionLife)
	}
	return err
}

func submitLogout(q *request) error {
	q.setCookie(sessionCookie, "", removeCookie)
	return q.finish(q.accounts.SignOut(q.ctx, q.cookie(sessionCookie)), q.url("login"), "")
}

func accountPage(q *request) error { return q.show("account", newForm(url.Values{})) }

func submitPassword(q *request) error {
	f := newForm(q.r.PostForm)
	var err error = &jobs.FieldError{Field: "again", Problem: "differs from the new password"}
	if f.Get("again") == f.Get("password") {
		err = q.changeOwnPassword(q.ctx, f.Get("current"), f.Get("password"))
	}
	if errors.Is(err, account.ErrWrongPassword) {
		err = &jobs.FieldError{Field: "current", Problem: "this is not your password"}
	}
	if err != nil {
		return q.showAgain("account", f, f, err)
	}
	return q.finish(q.signIn(q.user.Name, f.Get("password")), q.url("account"), "Changed your password, and signed you out everywhere else.")
}

func usersPage(q *request) error {
	users, err := q.accounts.List(q.ctx)
	if err != nil {
		return err
	}
	return q.show("users", users)
}

type userEditor struct {
	Form     *form
	Existing string
	Apps     []string
}

func (q *request) userEditor(f *form) (userEditor, error) {
	apps, err := q.appNames(q.ctx)
	apps = slices.Compact(slices.Sorted(slices.Values(append(apps, f.all("apps")...))))
	return userEditor{f, q.name(), apps}, err
}

func userPage(q *request) (err error) {
	user := User{Role: Viewer}
	if q.name() != "" {
		if user, err = q.accounts.Get(q.ctx, q.name()); err != nil {
			return err
		}
	}
	editor, err := q.userEditor(newForm(url.Values{
		"name": {user.Name}, "role": {string(user.Role)}, "allApps": {unlessZero(user.AllApps)}, "apps": user.Apps,
	}))
	if err != nil {
		return err
	}
	return q.show("user", editor)
}

func submitUser(q *request) error {
	f := newForm(q.r.PostForm)
	user := User{Name: cmp.Or(q.name(), f.Get("name")), Role: Role(f.Get("role")), AllApps: scalar[bool](f, "allApps")}
	if !user.SeesAll() {
		user.Apps = f.Values["apps"]
	}
	save := q.updateUser
	if q.name() == "" {
		save = q.createUser
	}
	user, err := save(q.ctx, user, f.Get("password"))
	if err == nil {
		return q.finish(nil, q.url("users"), fmt.Sprintf("Saved %s.", user.Name))
	}
	if !f.Has("apps") {
		f.Values["apps"] = nil // unticked boxes are not sent, but the form has them
	}
	editor, _ := q.userEditor(f)
	return q.showAgain("user", editor, f, err)
}

func submitDeleteUser(q *request) error {
	return q.finish(q.deleteUser(q.ctx, q.name()), q.url("users"), fmt.Sprintf("Deleted %s.", q.name()))
}
