package pages

import (
	"fmt"
	"net/url"
	"slices"

	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/ops"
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
	return newForm(url.Values{
		"name":    {user.Name},
		"role":    {string(user.Role)},
		"allApps": {unlessZero(user.AllApps)},
		"apps":    named,
		"noApp":   {unlessZero(len(named) < len(user.Apps))},
	})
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

// storedUser returns the form of the user that the path names.
func (q *request) storedUser() (*form, error) {
	user, stamps, err := q.GetUser(q.Ctx, q.Name())
	f := formOfUser(user)
	f.rules = editRules{identity: stamps.Identity, stamps: map[string]string{"password": stamps.Password}, describe: describeUserClash}
	f.rules.Together = map[string]string{"allApps": "apps", "noApp": "apps"}
	// An admin has all apps, so this role would void the other side's choice of apps.
	if user.Role == account.Admin || q.R.PostForm.Get("role") == string(account.Admin) {
		f.rules.Together["role"] = "apps"
	}
	return f, err
}

func describeUserClash(field string, side *form) string {
	user := side.user()
	switch {
	case field == "password":
		return "A new password, which is never shown"
	case field == "role":
		return capital(string(user.Role))
	case field == "apps" && side.Has("role"):
		return capital(string(user.Role)) + " for " + ops.AppsOf(user)
	case field == "apps":
		return ops.AppsOf(user)
	}
	return ""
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
	f = q.orDraft(f)
	editor, err := q.userEditor(f)
	if err != nil {
		return err
	}
	return q.show("user", editor)
}

func submitUser(q *request) (err error) {
	f := newForm(q.R.PostForm)
	notice := "Saved %s. The password is as it was."
	save := func() (err error) {
		if q.Name() == "" || f.Deleted {
			notice = "Created %s."
			_, err = q.CreateUser(q.Ctx, f.user(), f.Get("password"))
			return err
		}
		if f.Get("password") != "" {
			notice = "Saved %s, with a new password."
		}
		_, err = q.UpdateUser(q.Ctx, f.user(), f.Get("password"))
		return err
	}
	if q.Name() == "" {
		err = save()
	} else {
		f.Set("name", account.Canonical(q.Name()))
		err = q.saveEdit(f, q.storedUser, save)
	}
	if err == nil {
		return q.finish(nil, q.url("users"), fmt.Sprintf(notice, account.Canonical(f.Get("name"))))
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
