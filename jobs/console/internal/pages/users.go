package pages

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"

	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/web"
)

var userRoutes = []route{
	{"GET /users", account.Admin, usersPage},
	{"GET /new-user", account.Admin, userPage},
	{"POST /new-user", account.Admin, submitUser},
	{"GET /users/{name}", account.Admin, userPage},
	{"POST /users/{name}", account.Admin, submitUser},
	{"POST /users/{name}/delete", account.Admin, submitDeleteUser},
}

func usersPage(q *request) error {
	users, err := q.Users(q.Ctx)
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
	apps, err := q.AppNames(q.Ctx)
	apps = slices.Compact(slices.Sorted(slices.Values(append(apps, f.All("apps")...))))
	return userEditor{f, q.Name(), apps}, err
}

func userPage(q *request) (err error) {
	user := account.User{Role: account.Viewer}
	if q.Name() != "" {
		if user, err = q.GetUser(q.Ctx, q.Name()); err != nil {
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
	f := newForm(q.R.PostForm)
	user := account.User{Name: cmp.Or(q.Name(), f.Get("name")), Role: account.Role(f.Get("role")), AllApps: web.Scalar[bool](f.Form, "allApps")}
	if !user.SeesAll() {
		user.Apps = f.Values["apps"]
	}
	save := q.UpdateUser
	if q.Name() == "" {
		save = q.CreateUser
	}
	user, err := save(q.Ctx, user, f.Get("password"))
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
	return q.finish(q.DeleteUser(q.Ctx, q.Name()), q.url("users"), fmt.Sprintf("Deleted %s.", q.Name()))
}
