package pages

import (
	"cmp"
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
	{"GET /new-app", account.Admin, appPage},
	{"POST /new-app", account.Admin, submitApp},
	{"GET /apps/{name}", account.Admin, appPage},
	{"POST /apps/{name}", account.Admin, submitApp},
	{"POST /apps/{name}/token", account.Admin, submitRotateToken},
	{"POST /apps/{name}/delete", account.Admin, submitDeleteApp},
}

var workerRoutes = []route{
	{"GET /workers", account.Viewer, workersPage},
}

// appViews is empty without a center, which alone knows of workers.
func (q *request) appViews() ([]appView, error) {
	if !q.HasCenter() {
		return nil, nil
	}
	apps, err := q.Apps(q.Ctx)
	views := make([]appView, len(apps))
	for i, app := range apps {
		views[i] = appView{app, ops.LiveWorkers(app)}
	}
	return views, err
}

func workersPage(q *request) (err error) {
	var data struct {
		Apps  []appView
		Nodes []jobs.Node
	}
	if data.Apps, err = q.appViews(); err != nil {
		return err
	}
	if data.Nodes, err = q.Nodes(q.Ctx); err != nil {
		return err
	}
	return q.show("workers", data)
}

type appEditor struct {
	center.App // with no name if it is new
	Form       *form
	Token      string // if it has just been made
}

func (q *request) appEditor() (appEditor, error) {
	app := center.App{Name: q.Name()}
	if app.Name != "" {
		stored, err := q.App(q.Ctx, app.Name)
		if err == nil {
			app = stored
		} else if !errors.Is(err, jobs.ErrNotFound) { // jobs may name an app before it exists
			return appEditor{}, err
		}
	}
	return appEditor{App: app, Form: newForm(url.Values{"name": {app.Name}, "addresses": {strings.Join(app.Addresses, "\n")}})}, nil
}

func appPage(q *request) error {
	editor, err := q.appEditor()
	if err != nil {
		return err
	}
	return q.show("app", editor)
}

func submitApp(q *request) error {
	editor, err := q.appEditor()
	if err != nil {
		return err
	}
	f := newForm(q.R.PostForm)
	editor.Form = f
	name := cmp.Or(q.Name(), f.Text("name"))
	if existing, err := q.App(q.Ctx, name); q.Name() == "" && err == nil && len(existing.Addresses) > 0 {
		f.Refuse("name", "there is already an app of this name")
	}
	if err = f.Err(); err == nil {
		err = q.PutApp(q.Ctx, name, strings.Fields(strings.ReplaceAll(f.Get("addresses"), ",", " ")))
	}
	if err != nil {
		return q.showAgain("app", editor, f, err)
	}
	return q.finish(nil, q.url("apps", name), fmt.Sprintf("Saved %s.", name))
}

// submitRotateToken answers with the page itself, so that the token is in no cookie or address.
func submitRotateToken(q *request) error {
	editor, err := q.appEditor()
	if err != nil {
		return err
	}
	if editor.Token, err = q.RotateToken(q.Ctx, q.Name()); err != nil {
		return err
	}
	editor.OwnToken = true
	return q.show("app", editor)
}

func submitDeleteApp(q *request) error {
	return q.finish(q.DeleteApp(q.Ctx, q.Name()), q.url("workers"), fmt.Sprintf("Deleted %s.", q.Name()))
}

type appView struct {
	center.App
	Alive int // workers
}
