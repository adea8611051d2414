package pages

import (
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

func formOfUser(user account.User) *form {
	named := slices.DeleteFunc(slices.Clone(user.Apps), func(app string) bool { return app == "" })
	f := newForm(url.Values{
		"name":    {user.Name},
		"role":    {string(user.Role)},
		"allApps": {unlessZero(user.AllApps)},
		"apps":    named,
		"noApp":   {unlessZero(len(named) < len(user.Apps))},
	})
	f.wording["role"] = capital(string(user.Role))
	return f
}

func (f *form) user() account.User {
	user := account.User{Name: f.Get("name"), Role: account.Role(f.Get("role")), AllApps: web.Scalar[bool](f.Form, "allApps")}
	if user.SeesAll() {
		return user
	}
	user.Apps = f.All("apps")
	if web.Scalar[bool](f.Form, "noApp") {
		user.Apps = append(user.Apps, "")
	}
	return user
}

func (q *request) storedUser() (*form, error) {
	user, err := q.GetUser(q.Ctx, q.Name())
	return formOfUser(user), err
}

func userPage(q *request) error {
	f := formOfUser(account.User{Role: account.Viewer})
	if q.Name() != "" {
		stored, err := q.storedUser()
		if err != nil {
			return err
		}
		f = stored.editing()
	}
	editor, err := q.userEditor(f)
	if err != nil {
		return err
	}
	return q.show("user", editor)
}

func submitUser(q *request) (err error) {
	f := newForm(q.R.PostForm)
	password, notice := f.Get("password"), "Created %s."
	var user account.User
	if q.Name() == "" {
		user, err = q.CreateUser(q.Ctx, f.user(), password)
	} else {
		f.Set("name", q.Name())
		err = q.saveEdit(f, q.storedUser, func() (err error) {
			user, err = q.UpdateUser(q.Ctx, f.user(), password)
			return err
		})
		notice = "Saved %s, with a new password."
		if password == "" {
			notice = "Saved %s. The password is as it was."
		}
	}
	if err == nil {
		return q.finish(nil, q.url("users"), fmt.Sprintf(notice, user.Name))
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
