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

// loadApp returns the editor of the app that the path names.
func (q *request) loadApp() (appEditor, error) {
	app, err := q.App(q.Ctx, q.Name())
	if err != nil {
		return appEditor{}, err
	}
	channels, err := q.AppChannels(q.Ctx)
	f := newForm(url.Values{"addresses": {strings.Join(app.Addresses, "\n")}, "channels": {strings.Join(channels[app.Name], ", ")}})
	return appEditor{App: app, Form: f}, err
}

func (q *request) saveApp(name string, f *form) error {
	channels := q.channelsIn(f)
	if err := q.CheckChannels(q.Ctx, channels); err != nil { // first, so that nothing is half saved
		return err
	}
	if err := q.PutApp(q.Ctx, name, f.addresses()); err != nil {
		return err
	}
	return q.SetAppChannels(q.Ctx, name, channels)
}

func (f *form) addresses() []string {
	return strings.Fields(strings.ReplaceAll(f.Get("addresses"), ",", " "))
}

func newAppPage(q *request) error {
	return q.show("app", appEditor{Form: q.orDraft(newForm(url.Values{}))})
}

func submitNewApp(q *request) error {
	f := newForm(q.R.PostForm)
	name := f.Text("name")
	existing, err := q.App(q.Ctx, name)
	switch {
	case len(existing.Workers) > 0 || existing.OwnToken:
		err = &jobs.FieldError{Field: "name", Problem: "there is already an app of this name: change it from the Workers page"}
	case err == nil || errors.Is(err, jobs.ErrNotFound): // the app is unknown, or only jobs name it so far
		err = q.saveApp(name, f)
	}
	if err != nil {
		return q.showAgain("app", appEditor{Form: f}, f, err)
	}
	return q.finish(nil, q.url("apps", name), fmt.Sprintf("Saved %s.", name))
}

func appPage(q *request) error {
	editor, err := q.loadApp()
	if err != nil {
		return err
	}
	editor.Form = q.orDraft(editor.Form.editing())
	return q.show("app", editor)
}

func submitApp(q *request) error {
	editor := appEditor{Form: newForm(q.R.PostForm)}
	load := func() (*form, error) {
		stored, err := q.loadApp()
		editor.App = stored.App
		return stored.Form, err
	}
	err := q.saveEdit(editor.Form, load, func() error { return q.saveApp(q.Name(), editor.Form) })
	if err != nil {
		editor.Name = q.Name()
		return q.showAgain("app", editor, editor.Form, err)
	}
	return q.finish(nil, q.url("apps", q.Name()), fmt.Sprintf("Saved %s.", q.Name()))
}

func submitRotateToken(q *request) error {
	editor, err := q.loadApp()
	if err != nil {
		return err
	}
	editor.Token, err = q.RotateToken(q.Ctx, editor.Name)
	if err != nil {
		return err
	}
	editor.OwnToken = true
	editor.Form.editing()
	return q.finishShowing("app", editor, ops.Outcome{
		Page:   q.url("apps", editor.Name),
		Notice: "A token is shown only once. If you do not have it, rotate it again.",
	})
}

func submitDeleteApp(q *request) error {
	return q.finish(q.DeleteApp(q.Ctx, q.Name()), q.url("workers"), fmt.Sprintf("Deleted %s.", q.Name()))
}
