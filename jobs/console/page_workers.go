package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
)

type appView struct {
	center.App
	Alive int // workers
}

func viewOf(app center.App) appView {
	view := appView{App: app}
	for _, worker := range app.Workers {
		if worker.Alive {
			view.Alive++
		}
	}
	return view
}

// appViews is empty without a center, which alone knows of workers.
func (q *request) appViews() ([]appView, error) {
	if q.center == nil {
		return nil, nil
	}
	apps, err := q.apps(q.ctx)
	views := make([]appView, len(apps))
	for i, app := range apps {
		views[i] = viewOf(app)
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
	if data.Nodes, err = q.nodes(q.ctx); err != nil {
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
	app := center.App{Name: q.name()}
	if app.Name != "" {
		stored, err := q.center.App(q.ctx, app.Name)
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
	f := newForm(q.r.PostForm)
	editor.Form = f
	name := cmp.Or(q.name(), f.text("name"))
	if existing, err := q.center.App(q.ctx, name); q.name() == "" && err == nil && len(existing.Addresses) > 0 {
		f.refuse("name", "there is already an app of this name")
	}
	if err = f.err(); err == nil {
		err = q.putApp(q.ctx, name, strings.Fields(strings.ReplaceAll(f.Get("addresses"), ",", " ")))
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
	if editor.Token, err = q.rotateToken(q.ctx, q.name()); err != nil {
		return err
	}
	editor.OwnToken = true
	return q.show("app", editor)
}

func submitDeleteApp(q *request) error {
	return q.finish(q.deleteApp(q.ctx, q.name()), q.url("workers"), fmt.Sprintf("Deleted %s.", q.name()))
}

// logBatch is how many lines a page takes in before it waits to be asked for more.
const logBatch = 20_000

// logLines answers a run's page with some lines, and with how to get the next.
func logLines(q *request) error {
	f := newForm(q.r.Form)
	attempt, from := scalar[int64](f, "attempt"), max(f.natural("from"), 1)
	if err := f.err(); err != nil {
		return err
	}
	var data struct {
		Lines   []string
		Next    string // the address of the next lines, if there may be some
		Trigger string // when to ask for them, as htmx has it
		Note    string
	}
	page, err := q.log(q.ctx, q.id, attempt, from)
	switch {
	case errors.Is(err, center.ErrWorker):
		page.Next, data.Trigger = from, "every 5s"
		data.Note = "The log is on the worker, which cannot give it now. " + sentence(err.Error())
	case err != nil:
		return err
	case page.Done && page.Next <= 1:
		data.Note = "This run wrote no log."
	case page.Done:
	case page.Next/logBatch > from/logBatch:
		data.Trigger = "click"
	case len(page.Lines) > 0:
		data.Trigger = "load, every 1s"
	default:
		data.Trigger, data.Note = "every 1s", "Waiting for more…"
	}
	if data.Lines = page.Lines; data.Trigger != "" {
		data.Next = fmt.Sprintf("%s/log?attempt=%d&from=%d", q.frame().RunURL(q.id), attempt, page.Next)
	}
	return q.render(http.StatusOK, "run", "log", data)
}
