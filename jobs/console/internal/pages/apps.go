package pages

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/ops"
)

var appRoutes = []route{
	{"GET /new-app", account.Admin, newAppPage},
	{"POST /new-app", account.Admin, submitNewApp},
	{"GET /apps/{name}", account.Admin, appPage},
	{"POST /apps/{name}", account.Admin, submitApp},
	{"POST /apps/{name}/token", account.Admin, submitRotateToken},
	{"POST /apps/{name}/delete", account.Admin, submitDeleteApp},
}

type appEditor struct {
	center.App // with no name if it is new
	Form       *form
	Token      string // if it has just been made
}

func formOfApp(app center.App) *form {
	return newForm(url.Values{"addresses": {strings.Join(app.Addresses, "\n")}})
}

func (f *form) addresses() []string {
	return strings.Fields(strings.ReplaceAll(f.Get("addresses"), ",", " "))
}

func newAppPage(q *request) error { return q.show("app", appEditor{Form: newForm(url.Values{})}) }

func submitNewApp(q *request) error {
	f := newForm(q.R.PostForm)
	name := f.Text("name")
	existing, err := q.App(q.Ctx, name)
	switch {
	case len(existing.Workers) > 0 || existing.OwnToken:
		err = &jobs.FieldError{Field: "name", Problem: "there is already an app of this name: change it from the Workers page"}
	case err == nil || errors.Is(err, jobs.ErrNotFound): // so far, at most jobs name it
		err = q.PutApp(q.Ctx, name, f.addresses())
	}
	if err != nil {
		return q.showAgain("app", appEditor{Form: f}, f, err)
	}
	return q.finish(nil, q.url("apps", name), fmt.Sprintf("Saved %s.", name))
}

func appPage(q *request) error {
	app, err := q.App(q.Ctx, q.Name())
	if err != nil {
		return err
	}
	return q.show("app", appEditor{App: app, Form: formOfApp(app).editing()})
}

func submitApp(q *request) error {
	editor := appEditor{Form: newForm(q.R.PostForm)}
	load := func() (_ *form, err error) {
		editor.App, err = q.App(q.Ctx, q.Name())
		return formOfApp(editor.App), err
	}
	err := q.saveEdit(editor.Form, load, func() error { return q.PutApp(q.Ctx, q.Name(), editor.Form.addresses()) })
	if err != nil {
		editor.Name = q.Name()
		return q.showAgain("app", editor, editor.Form, err)
	}
	return q.finish(nil, q.url("apps", q.Name()), fmt.Sprintf("Saved %s.", q.Name()))
}

func submitRotateToken(q *request) error {
	app, err := q.App(q.Ctx, q.Name())
	if err != nil {
		return err
	}
	token, err := q.RotateToken(q.Ctx, app.Name)
	if err != nil {
		return err
	}
	app.OwnToken = true
	return q.finishShowing("app", appEditor{App: app, Form: formOfApp(app).editing(), Token: token}, ops.Outcome{
		Page:   q.url("apps", app.Name),
		Notice: "The token had been made already, and is shown only once. If you do not have it, rotate it again.",
	})
}

func submitDeleteApp(q *request) error {
	return q.finish(q.DeleteApp(q.Ctx, q.Name()), q.url("workers"), fmt.Sprintf("Deleted %s.", q.Name()))
}
